"""Real rapeseed scans: the public ones, and the user's own."""

from __future__ import annotations

import numpy as np
from plantcept_crops3d import ONE_WITNESS, Crops3D

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.interfaces import Scan
from plantcept.published import OwnScans


class Crops3DRapeseed(Crops3D):
    name = "crops3d-rapeseed"
    crop = "Rapeseed"
    classes = (OrganClass("stem", 0), OrganClass("leaf", 1), OrganClass("pot", 2), OrganClass("soil", 3))
    caveat = ONE_WITNESS


class RapeseedScans(OwnScans):
    """Seedlings without ground, labelled stem and leaf, as in the CKG-PointNet++ paper. It names no ids."""

    default_labels = "stem=0,leaf=1"
    how_to_get = "This dataset is your own scans of rapeseed seedlings, labelled 0 for stem and 1 for leaf."

    def read(self, scan: Scan) -> Cloud:
        cloud = super().read(scan)
        if self.ids_are_assumed and (stem := np.mean(cloud.segment == 0)) > 0.5:
            raise PlantceptError(
                f"{scan.path}: expected a seedling that is mostly leaf (id 1), but {stem:.0%} of it has the stem's "
                f'id 0. Say what the ids mean with --labels "leaf=0,stem=1" or "{self.default_labels}"'
            )
        return cloud
