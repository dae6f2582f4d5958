"""Keeps a command's outputs off the user's own work."""
