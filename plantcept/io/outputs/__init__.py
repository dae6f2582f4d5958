"""Writes outputs whole, and never over a user's work."""
