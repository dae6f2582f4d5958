"""Repairs a model's leaves by the plant's structure."""

from plantcept.graph.repair.joining import repaired
from plantcept.graph.repair.sample import Sample

__all__ = ["Sample", "repaired"]
