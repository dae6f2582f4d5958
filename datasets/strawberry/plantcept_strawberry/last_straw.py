"""Reads the annotated scans of LAST-Straw."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

import plantcept
from plantcept import Cloud, DatasetNotFoundError, PlantceptError
from plantcept.conventions import NO_INSTANCE, UNLABELLED
from plantcept.interfaces import Dataset, Scan
from plantcept_strawberry.classes import BACKGROUND, CLASSES

_URL = "https://lcas.github.io/LAST-Straw/"
_ANNOTATED_NAME = re.compile(r"(a|b|katrina|zara)(\d)_(\d{4})(\d\d)(\d\d)_a\.xyz", re.IGNORECASE)
_VARIETY_LETTERS = {"a": "A", "katrina": "A", "b": "B", "zara": "B"}
_SCANNING_TABLE = 8


class LastStraw(Dataset):
    """Structured-light scans of strawberry plants over one season, from the University of Lincoln.

    Files are `<plant>_<YYYYMMDD>_a.xyz`, with the columns X Y Z R G B class instance. The scanning table
    counts as background; crown, emergent leaf and unidentified parts are unlabelled. There is no official
    split, so the last labelled plant is kept for testing. Its authors state no licence.
    """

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
        found: dict[tuple[str, str], Path] = {}
        for path in sorted(self.root.rglob("*")):
            if (match := _ANNOTATED_NAME.fullmatch(path.name)) and path.is_file():
                variety, number, *date = match.groups()
                # A second copy of a scan, in another folder or spelling, must not count twice.
                found.setdefault((_VARIETY_LETTERS[variety.lower()] + number, "-".join(date)), path)
        if not found:
            raise DatasetNotFoundError(
                f"LAST-Straw is not in {self.root.absolute()}: no annotated scan with a name like "
                f"A2_20220512_a.xyz is in or below that folder. Download the dataset from {_URL} "
                "and unpack it there, or unpack it elsewhere and pass --data DIR."
            )
        plants = sorted({plant for plant, _ in found})
        test_plant = plants[-1] if len(plants) > 1 else None
        return [
            Scan(path.stem, plant, date, "test" if plant == test_plant else "train", path)
            for (plant, date), path in sorted(found.items())
        ]

    def read(self, scan: Scan) -> Cloud:
        if scan.path is None:
            raise PlantceptError(f"{scan.name} is not a scan of LAST-Straw: it has no file")
        cloud = plantcept.read(scan.path)
        if cloud.color is None or len(cloud.fields) != 2:
            raise PlantceptError(f"{scan.path} should have the eight columns X Y Z R G B class instance")
        source_class, source_instance = cloud.fields.values()
        source_class = np.where(source_class == _SCANNING_TABLE, BACKGROUND.id, source_class)
        known = np.isin(source_class, [each.id for each in CLASSES])
        if not known.any():
            raise PlantceptError(f"{scan.path} has none of LAST-Straw's classes in its seventh column")
        counted = np.isin(source_class, [each.id for each in CLASSES if each.counted]) & (source_instance >= 0)
        return replace(
            cloud,
            segment=np.where(known, source_class.astype(np.float64), UNLABELLED).astype(np.int64),
            instance=np.where(counted, source_instance.astype(np.float64), NO_INSTANCE).astype(np.int64),
            fields={},
            classes=self.classes,
            unit=self.unit,
            up=self.up,
            name=scan.name,
            plant=scan.plant,
            date=scan.date,
        )
