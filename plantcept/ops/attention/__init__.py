"""What transformers need: windows, serialisation and attention over pairs."""
