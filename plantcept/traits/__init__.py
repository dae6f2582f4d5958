"""Measures the organs of a labelled `Cloud`."""
