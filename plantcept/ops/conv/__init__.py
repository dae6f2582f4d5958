"""Sparse convolution on voxels."""
