"""The parser in the shapes that other libraries expect."""
