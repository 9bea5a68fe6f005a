"""EDM and Smatch."""
