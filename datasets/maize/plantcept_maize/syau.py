"""Reads the single maize plants of Shenyang Agricultural University."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from plantcept import Cloud, OrganClass
from plantcept.data.cache import read_cached
from plantcept.interfaces import Scan
from plantcept.published import PublishedDataset

_NAME = re.compile(r"([a-z]+\d*)(?:-(\d+)-\d+)?-\d+", re.IGNORECASE)  # variety, then leaf count; or as in demo-7
_TEST_VARIETIES = ("LD145", "LD502", "LD586", "LD1281")


class SyauMaize(PublishedDataset):
    """428 plants with 2-12 leaves, one scan each. XY335 trains, and the other four varieties test.

    The last column is 0 for the stem, and counts the leaves from the base up. Its authors state no licence.
    """

    name = "syau-maize"
    layout = "scans such as XY335-10-4-1.txt"
    classes = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))
    unit = "mm"
    up = "+z"
    citation = (
        "Yang, Miao, Tian, Wang, Zhao, Lin, Zhu, Yang and Xu (2024). ISPRS Journal of Photogrammetry and Remote "
        "Sensing 211: 49-66. doi:10.1016/j.isprsjprs.2024.03.025"
    )
    how_to_get = "Get the archive from https://drive.google.com/file/d/1EPV6dUsjD60HiYMnR2Ao3R6NJEUezZn6/view ."

    def scans(self) -> list[Scan]:
        found = self.once_each(
            (path.stem, path) for path in self.files() if path.suffix.lower() == ".txt" and _NAME.fullmatch(path.stem)
        )
        return [
            Scan(name, name, None, "test" if name.upper().split("-")[0] in _TEST_VARIETIES else "train", path)
            for name, path in sorted(found.items())
        ]

    def read(self, scan: Scan) -> Cloud:
        cloud = read_cached(self.path_of(scan))
        if not cloud.fields:
            raise self.unexpected(scan.path, "organ ids in the last column", "no labels")
        ids = self.whole(scan, list(cloud.fields.values())[-1])
        match = _NAME.fullmatch(scan.name)
        if match and match[2] and int(match[2]) > 2 and ids.max() <= 1:
            raise self.unexpected(scan.path, f"an id for each of the {match[2]} leaves in its name", "only classes")
        # The scans have no colour of their own, so any in a copy may show the labels.
        return self.labelled(scan, replace(cloud, color=None), np.minimum(ids, 1), ids)
