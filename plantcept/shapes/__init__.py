"""Curves and surfaces fitted to points. They know nothing of plants, units or the up axis."""
