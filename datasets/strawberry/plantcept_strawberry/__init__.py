"""Strawberry for plantcept: the LAST-Straw scans, and simulated plants with the same classes."""

from plantcept.interfaces import Crop
from plantcept_strawberry.last_straw import LastStraw
from plantcept_strawberry.simulated import SimulatedStrawberry

__all__ = ["STRAWBERRY", "LastStraw", "SimulatedStrawberry"]

STRAWBERRY = Crop(dataset="last-straw", simulated="strawberry-sim")
