"""Exchanges models and datasets with Pointcept."""
