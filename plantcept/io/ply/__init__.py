"""Reads and writes PLY."""
