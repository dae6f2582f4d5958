"""Finds the single plants in a scan of a row, a plot or a field."""
