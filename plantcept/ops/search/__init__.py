"""Finds points: neighbours, farthest points, voxel centres and duplicates."""
