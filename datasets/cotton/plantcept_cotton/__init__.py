"""Cotton for plantcept: the Crops3D scans."""

from plantcept_crops3d import ONE_WITNESS, Crops3D

from plantcept import OrganClass
from plantcept.interfaces import Crop

COTTON = Crop(dataset="crops3d-cotton")


class Crops3DCotton(Crops3D):
    name = "crops3d-cotton"
    crop = "Cotton"
    classes = (OrganClass("soil", 0), OrganClass("stem", 1), OrganClass("fruit", 2))
    caveat = ONE_WITNESS
