"""Maize for plantcept: Pheno4D, Crops3D, the Syau plants, and simulated ones."""

from plantcept.interfaces import Crop

MAIZE = Crop(dataset="pheno4d-maize", simulated="maize-sim")
