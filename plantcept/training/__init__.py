"""The training loop and its parts: clock, optimiser, checkpoints and validation."""
