"""The tomato of the sources that cover several crops."""

from __future__ import annotations

import re

import numpy as np
from plantcept_crops3d import Crops3D
from plantcept_pheno4d import Pheno4D
from plantcept_plant3d import Plant3D

from plantcept import OrganClass


class Pheno4DTomato(Pheno4D):
    name = "pheno4d-tomato"
    layout = "annotated scans such as Tomato01/T01_0305_a.txt"
    letter = "T"
    label_columns = 1
    leaf_instance = "leaflet"


class Plant3DTomato(Plant3D):
    name = "plant3d-tomato"
    species = "m82D"
    layout = "scans such as m82D_control1_A_D00_centre_filter.txt"
    leaf_instance = "leaflet"


class Crops3DTomato(Crops3D):
    name = "crops3d-tomato"
    crop = "Tomato"
    classes = (OrganClass("stem", 0), OrganClass("leaf", 1), OrganClass("fruit", 2))

    def plant_of(self, name: str) -> str:
        """Names such as 10-5_30-52 look like month and day, then the plant."""
        return re.sub(r"^\d\d?-\d\d?_", "", name)

    def class_ids(self, ids: np.ndarray) -> np.ndarray:
        return np.where(ids == 5, 2, ids)  # fruit is reported under both
