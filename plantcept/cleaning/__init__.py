"""Finds the plant in a raw scan."""

from plantcept.cleaning.cleaner import Cleaning, describe_removed, find_plant
from plantcept.cleaning.colour import GREEN, greenness
from plantcept.cleaning.known_size import KnownSize
from plantcept.cleaning.parts import Part

__all__ = ["GREEN", "Cleaning", "KnownSize", "Part", "describe_removed", "find_plant", "greenness"]
