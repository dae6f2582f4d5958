"""Reads and writes LAS and LAZ."""
