"""Build-time tools that turn Meta's fairseq 0.12.2 into one that runs on current Python."""
