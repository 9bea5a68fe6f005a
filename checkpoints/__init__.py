"""The shipped models; installed as ``fairseq_eds.checkpoints``."""
