"""Reads Pheno4D, for the maize and tomato packages."""

from __future__ import annotations

import re
from datetime import date

import numpy as np

from plantcept import Cloud, OrganClass
from plantcept.console import log
from plantcept.data.cache import read_cached
from plantcept.interfaces import Download, Scan
from plantcept.published import PublishedDataset

SOIL, STEM, LEAF = OrganClass("soil", 0), OrganClass("stem", 1), OrganClass("leaf", 2, counted=True)

_LAST_TRAINING_PLANT = 5
# The id that these scans are reported to have exchanged with the stem's.
_SWAPPED_WITH_STEM = {
    "T02_0325_a": SOIL.id,
    **{f"M02_03{day}_a": 2 for day in (13, 15, 17, 19, 21, 24, 25)},
    "M03_0321_a": 3,
    "M03_0324_a": 4,
}


class Pheno4D(PublishedDataset):
    """Laser scans of seven potted plants of one crop over three weeks. Plants 1-5 train, and 6-7 test.

    Files are `<letter><plant>_<MMDD>_a.txt`: x y z, then `label_columns` columns of ids. In the first of those, 0 is
    soil, 1 stem, and 2 and up one leaf each. Its authors state no licence.
    """

    letter: str
    label_columns: int

    classes: tuple[OrganClass, ...] = (SOIL, STEM, LEAF)
    unit = "mm"
    up = "+z"
    citation = (
        "Schunck, Magistri, Rosu, Cornelissen, Chebrolu, Paulus, Leon, Behnke, Stachniss, Kuhlmann and Klingbeil "
        "(2021). PLoS ONE 16(8): e0256340. doi:10.1371/journal.pone.0256340"
    )
    downloads = (
        Download(
            "https://www.ipb.uni-bonn.de/html/projects/Pheno4D/Pheno4D.zip",
            "Pheno4D.zip",
            "5e7d13db8fb08aad05fefdd5dc641482bd1a1f2f76eec472b5e8357630f5daeb",
            sha256_confirmed=False,
        ),
    )
    how_to_get = "Get Pheno4D.zip from https://www.ipb.uni-bonn.de/data/pheno4d/ ."
    shared_folder = "pheno4d"

    def scans(self) -> list[Scan]:
        pattern = re.compile(rf"{self.letter}(\d\d)_(0[1-9]|1[0-2])(\d\d)_a\.(?:txt|xyz)", re.IGNORECASE)
        found = self.once_each(
            (match.groups(), path) for path in self.files() if (match := pattern.fullmatch(path.name))
        )
        return [
            Scan(
                name=f"{self.letter}{plant}_{month}{day}_a",
                plant=f"{self.letter}{plant}",
                date=_day_of_march(int(month), int(day)),
                split="train" if int(plant) <= _LAST_TRAINING_PLANT else "test",
                path=path,
            )
            for (plant, month, day), path in sorted(found.items())
        ]

    def read(self, scan: Scan) -> Cloud:
        cloud = read_cached(self.path_of(scan))
        columns = self.id_columns(scan, cloud, f"{3 + self.label_columns} columns", self.label_columns)
        ids = self.organ_ids(scan, cloud, columns)
        return self.labelled(scan, cloud, np.minimum(ids, self.classes[-1].id), ids)

    def organ_ids(self, scan: Scan, cloud: Cloud, columns: list[np.ndarray]) -> np.ndarray:
        """The first column, with a reported swap undone if this copy of the scan still has it."""
        ids, other = columns[0], _SWAPPED_WITH_STEM.get(scan.name)
        if other is None:
            return ids
        stem, rival = ids == STEM.id, ids == other
        likeness = _height if other == SOIL.id else _rootedness
        if not (stem.any() and rival.any() and likeness(cloud.coord[stem]) < likeness(cloud.coord[rival])):
            return ids
        log.warning(f"{scan.name}: corrected the published labels, in which the ids {STEM.id} and {other} are swapped")
        return np.select([stem, rival], [other, STEM.id], ids)


def _height(coord: np.ndarray) -> float:
    return float(np.ptp(np.nanpercentile(coord[:, 2], [5, 95])))


def _rootedness(coord: np.ndarray) -> float:
    """Greater for a maize stem, which starts low and is narrow, than for a leaf. A young leaf is often the taller."""
    radius = np.hypot(*(coord[:, :2] - np.nanmedian(coord[:, :2], axis=0)).T)
    return float(-np.nanpercentile(coord[:, 2], 5) - np.nanpercentile(radius, 95))


def _day_of_march(month: int, day: int) -> str:
    """The names give no year, so dates are days of the experiment: 0313 is D13, and 0401 would be D32."""
    return f"D{(date(2001, month, 1) - date(2001, 3, 1)).days % 365 + day:02}"
