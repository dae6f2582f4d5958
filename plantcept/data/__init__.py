"""Takes a scan from the user's points to a network's batch."""
