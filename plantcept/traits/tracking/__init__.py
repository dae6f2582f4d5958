"""Follows a plant's organs from scan to scan."""
