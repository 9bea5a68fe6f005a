"""Search for hyperparameters, with Optuna over runs of fairseq-train."""
