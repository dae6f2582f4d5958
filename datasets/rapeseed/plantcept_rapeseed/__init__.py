"""Rapeseed for plantcept: Crops3D, your own scans, simulated plants, and leaf traits."""

from plantcept.interfaces import Crop

RAPESEED = Crop(dataset="crops3d-rapeseed", simulated="rapeseed-sim")
