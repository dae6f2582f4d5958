"""Finds the scans that a user names, and says which plant and date each shows."""
