"""From a scan and a trained network to a label for every row."""
