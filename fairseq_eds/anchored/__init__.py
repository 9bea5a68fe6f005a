"""Run the anchored network: from sentences to tensors, and from hypotheses to graphs."""
