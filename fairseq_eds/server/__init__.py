"""The server behind ``fairseq-eds serve``, on FastAPI."""
