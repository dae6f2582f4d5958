"""Reads meshes and their textures."""
