"""Discourse Representation Structures, as the Parallel Meaning Bank has them."""
