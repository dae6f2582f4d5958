"""Finds the plant in a raw scan."""
