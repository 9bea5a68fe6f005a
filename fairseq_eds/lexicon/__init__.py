"""Labels without lemmas, and the way back from them to predicates and constants."""
