"""Gathers, reduces and spreads the rows of a batch."""
