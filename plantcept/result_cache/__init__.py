"""Keeps each scan's result, so that a rerun skips what has not changed."""
