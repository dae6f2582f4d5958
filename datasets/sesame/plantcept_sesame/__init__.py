"""Sesame for plantcept: your own scans, simulated plants, and leaf traits."""

from pathlib import Path

from plantcept.interfaces import Crop, Weights

SESAME = Crop(dataset="sesame-scans", simulated="sesame-sim")
WEIGHTS = Weights(Path(__file__).parent / "weights")
