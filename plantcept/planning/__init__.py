"""Measures the data (the fingerprint), then decides every setting by rule (the plan)."""
