"""Sorghum for plantcept: the Plant3D scans."""

from plantcept_plant3d import Plant3D

from plantcept.interfaces import Crop

SORGHUM = Crop(dataset="plant3d-sorghum")


class Plant3DSorghum(Plant3D):
    name = "plant3d-sorghum"
    species = "sorghum"
    layout = "scans such as sorghum_control_A_D04_centre_filter.txt"
