"""Strawberry for plantcept: the LAST-Straw scans, and simulated plants with the same classes."""

from pathlib import Path

from plantcept.interfaces import Crop, Weights
from plantcept_strawberry.last_straw import LastStraw
from plantcept_strawberry.simulated import SimulatedStrawberry

__all__ = ["STRAWBERRY", "WEIGHTS", "LastStraw", "SimulatedStrawberry"]

STRAWBERRY = Crop(dataset="last-straw", simulated="strawberry-sim")
WEIGHTS = Weights(Path(__file__).parent / "weights")
