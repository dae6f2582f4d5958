"""Measures the training data, and derives each setting of the plan by a rule."""
