"""Reads the files of Gaussian splats."""
