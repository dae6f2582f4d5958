"""Tobacco for plantcept: the Plant3D scans."""

from plantcept_plant3d import Plant3D

from plantcept.interfaces import Crop

TOBACCO = Crop(dataset="plant3d-tobacco")


class Plant3DTobacco(Plant3D):
    name = "plant3d-tobacco"
    species = "benthi"
    layout = "scans such as benthi_control_A_D04_centre_filter.txt"
