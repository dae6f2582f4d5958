"""The user's own phone scans, labelled like LAST-Straw."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from plantcept import Cloud
from plantcept.console import log
from plantcept.conventions import NO_INSTANCE
from plantcept.data.cache import read_cached
from plantcept.interfaces import Scan
from plantcept.published import OwnScans
from plantcept_strawberry.classes import CLASSES

_NEIGHBOURS = 5
_RADIUS = 4.0  # in median distances to the last of those neighbours, so that it suits any unit and density


class ScaniverseStrawberry(OwnScans):
    """Scans from Scaniverse, with LAST-Straw's class ids, as in Xu, Naito and Hosoi (2025).

    A radius filter removes floating points from the scans that may be trained on. Scans in val and test folders stay
    whole, since a score must count every point, as a new scan has them.
    """

    default_labels = "leaf=1,stem=2,berry=3,flower=4,background=6,background=8,ignore=0,ignore=5,ignore=7,ignore=9"
    how_to_get = "This dataset is your own Scaniverse scans, labelled 1 for leaf, 2 stem, 3 berry and 4 flower."

    def read(self, scan: Scan) -> Cloud:
        cloud = self._as_last_straw(scan) if self.ids_are_assumed else super().read(scan)
        if scan.split in ("val", "test") or not (floating := isolated(cloud.coord)).any():
            return cloud
        log.warning(
            f"{scan.name}: the radius filter leaves {floating.sum():,} of {len(cloud):,} points out of training and "
            "scores; scans in a test folder stay whole"
        )
        return cloud[~floating]

    def _as_last_straw(self, scan: Scan) -> Cloud:
        assert scan.path is not None
        # Without its header, LAST-Straw's format does not say which of the last two columns is the class.
        if list(read_cached(scan.path).fields) == ["column_7", "column_8"]:
            cloud = read_cached(scan.path, labels=f"{self.labels},column=7,instance_column=8")
        else:
            cloud = super().read(scan)
        if cloud.instance is None:
            return cloud
        counted = np.isin(np.asarray(cloud.segment), [each.id for each in CLASSES if each.counted])
        return replace(cloud, instance=np.where(counted, cloud.instance, NO_INSTANCE), classes=CLASSES)


def isolated(coord: np.ndarray) -> np.ndarray:
    """Which points have too few neighbours within the radius. It never looks at labels."""
    floating = np.zeros(len(coord), bool)
    finite = np.isfinite(coord).all(axis=1)
    points = coord[finite]
    if len(points) > _NEIGHBOURS:
        reach = KDTree(points, balanced_tree=False).query(points, k=[_NEIGHBOURS + 1])[0][:, 0]
        if reach.any():
            floating[finite] = reach > _RADIUS * np.median(reach[reach > 0])
    return floating
