"""Checkpoints and configs to and from Pointcept, which need not be installed."""
