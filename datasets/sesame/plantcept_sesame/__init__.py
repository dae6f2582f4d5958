"""Sesame for plantcept: your own scans, simulated plants, and leaf traits."""

from plantcept.interfaces import Crop

SESAME = Crop(dataset="sesame-scans", simulated="sesame-sim")
