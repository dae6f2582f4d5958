"""Tomato for plantcept: Pheno4D, Plant3D, Crops3D, TomatoWUR, and simulated plants."""

from plantcept.interfaces import Crop

TOMATO = Crop(dataset="pheno4d-tomato", simulated="tomato-sim")
