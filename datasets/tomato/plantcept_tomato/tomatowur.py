"""Reads TomatoWUR."""

from __future__ import annotations

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from plantcept import Cloud, OrganClass
from plantcept.conventions import UNLABELLED
from plantcept.data.cache import read_cached
from plantcept.interfaces import Download, Scan
from plantcept.published import PublishedDataset

_RECORD = "e2c59841-4653-45de-a75e-4994b2766a2f"
_VERSIONS = ("0-paper-2Dto3D_improved", "0-paper-2Dto3D")  # the best first; others may hold a model's predictions
_SPLITS: dict[str, Literal["train", "val", "test"] | None] = {
    "test": "test",
    "val": "val",
    "train": "train",
    "all": None,
}
_COLUMNS = ("semantic", "leaf_instances")
_MAIN_STEM, _SIDE_STEM, _NOISE = 2, 4, 255


@dataclass(frozen=True)
class _Pair(Scan):
    labels: Path = Path()


class TomatoWUR(PublishedDataset):
    """44 coloured plants, reconstructed from silhouettes, in the authors' split.

    Points and labels are two CSV files with the same rows. Side stems count as stem, and the pole as background.
    """

    name = "tomatowur"
    layout = f"point_clouds/ beside ann_versions/{_VERSIONS[0]}/json/train.json"
    classes = (OrganClass("leaf", 1, counted=True), OrganClass("stem", _MAIN_STEM), OrganClass("background", 3))
    unit = "m"
    up = "+z"
    licence = "reported as CC BY-SA 4.0 and as CC BY 4.0"
    citation = (
        "van Marrewijk, van Daalen, Smolenova, Xin, Polder and Kootstra (2025). Data in Brief 61: 111852. "
        "doi:10.1016/j.dib.2025.111852"
    )
    downloads = (Download(f"https://data.4tu.nl/ndownloader/items/{_RECORD}/versions/3", "TomatoWUR-3.zip"),)
    how_to_get = f"Get TomatoWUR.zip from https://data.4tu.nl/datasets/{_RECORD}/3 ."

    def scans(self) -> list[Scan]:
        folders = [path.parent for path in self.files() if path.match("json/*.json") and path.stem in _SPLITS]
        folder = next((each for version in _VERSIONS for each in folders if each.parent.name == version), None)
        if folder is None:
            raise self.not_found()
        scans: dict[str, Scan] = {}
        for name, split in _SPLITS.items():  # test first, so that a plant in two lists is never trained on
            for points, labels in self._entries(folder / f"{name}.json"):
                scans.setdefault(points.stem, _Pair(points.stem, points.stem, None, split, points, labels=labels))
        if not any(self.path_of(scan).exists() for scan in scans.values()):
            raise self.not_found(f"none of the point clouds that {folder} lists")
        return [scans[name] for name in sorted(scans)]

    def read(self, scan: Scan) -> Cloud:
        assert isinstance(scan, _Pair)
        cloud = read_cached(self.path_of(scan))
        semantic, instance = self.whole(scan, self._labels(scan.labels).ravel()).reshape(-1, 2).T
        if len(semantic) != len(cloud):
            raise self.unexpected(scan.labels, f"a row for each of {len(cloud):,} points", f"{len(semantic):,}")
        segment = np.select([semantic == _SIDE_STEM, semantic == _NOISE], [_MAIN_STEM, UNLABELLED], semantic)
        return self.labelled(scan, cloud, segment, instance)

    def _entries(self, listing: Path) -> list[tuple[Path, Path]]:
        def located(name: str) -> Path:
            return (listing.parent / name.replace("\\", "/")).resolve()

        try:
            entries = json.loads(listing.read_bytes()) if listing.exists() else []
            return [(located(each["file_name"]), located(each["sem_seg_file_name"])) for each in entries]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            expected = "a JSON list of file_name and sem_seg_file_name"
            raise self.unexpected(listing, expected, f"a fault: {error}") from None

    def _labels(self, path: Path) -> np.ndarray:
        try:
            with path.open(encoding="utf-8-sig") as file:
                header = [name.strip() for name in next(csv.reader([file.readline()]))]
                return np.loadtxt(file, delimiter=",", usecols=[header.index(name) for name in _COLUMNS], ndmin=2)
        except (OSError, ValueError) as error:
            raise self.unexpected(path, f"a table with {' and '.join(_COLUMNS)}", f"a fault: {error}") from None
