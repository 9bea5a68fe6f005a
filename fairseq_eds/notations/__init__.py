"""Notations: how a graph becomes a target sequence, and any sequence a valid graph."""
