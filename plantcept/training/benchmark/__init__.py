"""Compares models under one split and budget: recipes, rows, the processes that run them, and their tables."""
