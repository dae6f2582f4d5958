"""Soybean for plantcept: Soybean-MVS, and simulated plants."""

from plantcept.interfaces import Crop

SOYBEAN = Crop(dataset="soybean-mvs", simulated="soybean-sim")
