"""The maize of the sources that cover several crops."""

from __future__ import annotations

import numpy as np
from plantcept_crops3d import Crops3D
from plantcept_pheno4d import LEAF, SOIL, STEM, Pheno4D

from plantcept import Cloud, OrganClass
from plantcept.interfaces import Scan


class Pheno4DMaize(Pheno4D):
    """With the leaf-collar labels: a leaf starts at its collar, and the stem includes the sheaths and the whorl."""

    name = "pheno4d-maize"
    layout = "annotated scans such as Maize01/M01_0313_a.txt"
    letter = "M"
    label_columns = 2


class Pheno4DMaizeTip(Pheno4DMaize):
    """With the leaf-tip labels, which have no stem: 1 and up are leaves."""

    name = "pheno4d-maize-tip"
    classes = (SOIL, OrganClass("leaf", 1, counted=True))
    caveat = "Pheno4D's leaf-tip labels have no stem: what other datasets call stem is part of the leaves here."

    def organ_ids(self, scan: Scan, cloud: Cloud, columns: list[np.ndarray]) -> np.ndarray:
        return columns[1]


class Crops3DMaize(Crops3D):
    name = "crops3d-maize"
    crop = "Maize"
    classes = (
        SOIL,
        STEM,
        OrganClass("leaf", LEAF.id),
        OrganClass("flower", 3),
        OrganClass("fruit", 4),
        OrganClass("pot", 5),
    )
    unit = "m"
    up = "+z"
