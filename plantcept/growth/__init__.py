"""Follows organs over a plant's scans, and describes how plants and groups of them grow."""
