"""Reads the Plant3D scans with PlantNet's labels, for the tomato, tobacco and sorghum packages."""

from __future__ import annotations

import re

import numpy as np

from plantcept import Cloud, OrganClass
from plantcept.data.cache import read_cached
from plantcept.interfaces import Download, Scan
from plantcept.published import PublishedDataset

_STEM, _LEAF = OrganClass("stem", 2), OrganClass("leaf", 3, counted=True)
_TEST_REPLICATE = "C"
_REPOSITORY = "https://github.com/Huang2002200/PlantNet-and-PSegNet"
_ARCHIVE = "546plant_point_xyz_ins_sem_obj.rar"


class Plant3D(PublishedDataset):
    """Laser scans of one species under several treatments, over up to five weeks. Replicate C tests.

    The columns are `x y z instance semantic object`, where instance 0 is the stem; or, in a variant that circulates,
    `x y z id`, where 2 is the stem and 3 and up one leaf each.
    """

    species: str  # as file names spell it

    classes = (_STEM, _LEAF)
    unit = "mm"
    up = "+y"
    licence = "CC BY 4.0 for the scans, not stated for the labels"
    citation = (
        "Conn, Pedmale, Chory and Navlakha (2017). Cell Systems 5(1): 53-62. doi:10.1016/j.cels.2017.06.017. "
        "Labels: Li et al. (2022). PlantNet. ISPRS Journal of Photogrammetry and Remote Sensing 184: 243-263"
    )
    downloads = (
        Download(
            f"{_REPOSITORY}/raw/HEAD/Original_Dataset/{_ARCHIVE}",
            _ARCHIVE,
            "1f3942a7864fcad00245b97e3699ba472f47eecc2a940fdc80d21d2e464af41b",
        ),
    )
    how_to_get = f"Get Original_Dataset/{_ARCHIVE} (282 MB) from {_REPOSITORY} ."
    shared_folder = "plant3d"

    def scans(self) -> list[Scan]:
        pattern = re.compile(rf"{self.species}_([^_]+)_([A-Z])_D(\d+)(?:_centre_filter)?\.txt", re.IGNORECASE)
        found = self.once_each(
            ((match[1].lower(), match[2].upper(), int(match[3])), path)
            for path in self.files()
            if (match := pattern.fullmatch(path.name))
        )
        root = self.root.absolute()
        set_aside = {key[:2] for key, path in found.items() if "test" in path.relative_to(root).parts}
        return [
            Scan(
                name=path.stem,
                plant=f"{self.species}_{treatment}_{replicate}",
                date=f"D{day:02}",
                split="test" if replicate == _TEST_REPLICATE or (treatment, replicate) in set_aside else "train",
                path=path,
            )
            for (treatment, replicate, day), path in sorted(found.items())
        ]

    def read(self, scan: Scan) -> Cloud:
        cloud = read_cached(self.path_of(scan))
        ids, *others = self.id_columns(scan, cloud, "x y z instance semantic object, or x y z id", 1, 3)
        if not others:
            return self.labelled(scan, cloud, np.minimum(ids, _LEAF.id), ids)
        semantic = others[0]
        fits = np.mean((semantic >= 0) & (semantic <= 5) & ((semantic % 2 == 0) == (ids == 0)))
        if fits < 0.98:
            expected = "instance, then semantic 0-5, which is even just where instance is 0, the stem"
            raise self.unexpected(scan.path, expected, f"that for only {fits:.0%} of the points")
        return self.labelled(scan, cloud, np.where(ids == 0, _STEM.id, _LEAF.id), ids)
