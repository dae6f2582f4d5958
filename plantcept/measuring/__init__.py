"""Measures the scans of an experiment, and makes its tables: traits, growth, groups and reference."""
