"""Kernels that join points into groups."""
