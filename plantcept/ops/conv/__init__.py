"""Convolutions on voxels, kernel points and neighbours."""
