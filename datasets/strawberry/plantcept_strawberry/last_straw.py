"""Reads the annotated scans of LAST-Straw."""

from __future__ import annotations

import re

import numpy as np

from plantcept import Cloud, PlantceptError
from plantcept.conventions import UNLABELLED
from plantcept.data.cache import read_cached
from plantcept.interfaces import Download, Scan
from plantcept.published import PublishedDataset
from plantcept_strawberry.classes import BACKGROUND, CLASSES

_ANNOTATED_NAME = re.compile(r"(a|b|katrina|zara)(\d)_(\d{4})(\d\d)(\d\d)_a\.xyz", re.IGNORECASE)
_VARIETY_LETTERS = {"a": "A", "katrina": "A", "b": "B", "zara": "B"}
_SCANNING_TABLE = 8


class LastStraw(PublishedDataset):
    """Structured-light scans of strawberry plants over one season, from the University of Lincoln.

    Files are `<plant>_<YYYYMMDD>_a.xyz`, with the columns X Y Z R G B class instance. The scanning table
    counts as background; crown, emergent leaf and unidentified parts are unlabelled. There is no official
    split, so the last labelled plant is kept for testing. Its authors state no licence.
    """

    name = "last-straw"
    layout = "annotated scans such as A2_20220512_a.xyz"
    downloads = (
        Download("https://lcas.lincoln.ac.uk/nextcloud/index.php/s/omQY9ciP3Wr43GH/download", "LAST-Straw.zip"),
    )
    how_to_get = "Get the dataset from https://lcas.github.io/LAST-Straw/ ."
    classes = CLASSES
    unit = "mm"
    up = "+z"
    citation = (
        "James, Heiwolt, Sargent and Cielniak (2024). Lincoln's Annotated Spatio-Temporal Strawberry Dataset "
        "(LAST-Straw). arXiv:2403.00566"
    )
    caveat = (
        "LAST-Straw's labelled scans show very few plants, each on many dates, "
        "so a score on them says little about other plants."
    )

    def scans(self) -> list[Scan]:
        found = self.once_each(
            ((_VARIETY_LETTERS[match[1].lower()] + match[2], "-".join(match.groups()[2:])), path)
            for path in self.files()
            if (match := _ANNOTATED_NAME.fullmatch(path.name))
        )
        plants = sorted({plant for plant, _ in found})
        test_plant = plants[-1] if len(plants) > 1 else None
        return [
            Scan(path.stem, plant, date, "test" if plant == test_plant else "train", path)
            for (plant, date), path in sorted(found.items())
        ]

    def read(self, scan: Scan) -> Cloud:
        cloud = read_cached(self.path_of(scan))
        if cloud.color is None or len(cloud.fields) != 2:
            raise PlantceptError(f"{scan.path} should have the eight columns X Y Z R G B class instance")
        source_class, instance = (self.whole(scan, np.nan_to_num(each, nan=-1)) for each in cloud.fields.values())
        source_class = np.where(source_class == _SCANNING_TABLE, BACKGROUND.id, source_class)
        known = np.isin(source_class, [each.id for each in CLASSES])
        if not known.any():
            raise PlantceptError(f"{scan.path} has none of LAST-Straw's classes in its seventh column")
        return self.labelled(scan, cloud, np.where(known, source_class, UNLABELLED), instance)
