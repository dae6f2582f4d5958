"""Potato for plantcept: the Crops3D scans."""

from plantcept_crops3d import ONE_WITNESS, Crops3D

from plantcept import OrganClass
from plantcept.interfaces import Crop

POTATO = Crop(dataset="crops3d-potato")


class Crops3DPotato(Crops3D):
    name = "crops3d-potato"
    crop = "Potato"
    classes = (OrganClass("stem", 0), OrganClass("leaf", 1))
    caveat = ONE_WITNESS
