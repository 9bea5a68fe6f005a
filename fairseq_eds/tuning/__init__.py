"""Make a model better or faster: the search for hyperparameters, and pruning."""
