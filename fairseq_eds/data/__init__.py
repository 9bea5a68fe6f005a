"""From a treebank to binaries, and from binaries to batches."""
