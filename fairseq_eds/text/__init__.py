"""From a line of text to tokens, subwords and sentences."""
