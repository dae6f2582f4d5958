"""Reads Soybean-MVS."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from plantcept import Cloud, OrganClass
from plantcept.data.cache import read_cached
from plantcept.interfaces import Scan
from plantcept.published import PublishedDataset

_STEM, _LEAF = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)
_CLASS_OF = {"leaf": _LEAF, "mainstem": _STEM, "stem": _STEM, "petiole": _STEM}
_SCAN = re.compile(r"(\d{4})(\d\d)(\d\d)_([a-z]+\d+)", re.IGNORECASE)
_TEST_VARIETIES = ("DN253", "HN51")


class SoybeanMVS(PublishedDataset):
    """102 photogrammetry scans of five varieties over two seasons. DN253 and HN51 test.

    Each organ is a file `<YYYYMMDD>_<variety>/Annotations/<class>_<n>.txt` of x y z r g b. Main stem, side stems
    and petioles all count as stem.
    """

    name = "soybean-mvs"
    layout = "one file for each organ, such as 20180612_DN251/Annotations/leaf_1.txt"
    classes = (_STEM, _LEAF)
    leaf_instance = "leaflet"
    licence = "unknown"
    citation = (
        "Sun, Zhang, Sun, Li, Yu, Miao, Zhang, Li, Zhao, Hu, Xin, Chen and Zhu (2023). Agriculture 13(7): 1321. "
        "doi:10.3390/agriculture13071321"
    )
    how_to_get = (
        "Get the annotated set by the link in https://doi.org/10.3390/agriculture13071321 ; "
        "it is thought to be soberguo/soybeanmvs on Kaggle."
    )

    def scans(self) -> list[Scan]:
        folders = dict.fromkeys(path.parent for path in self.files() if path.parent.name.lower() == "annotations")
        found = self.once_each(
            ((match[4].upper(), match[1], match[2], match[3]), folder)
            for folder in folders
            if (match := _SCAN.fullmatch(folder.parent.name))
        )
        return [
            Scan(
                name=folder.parent.name,
                plant=f"{variety}_{year}",
                date=f"{year}-{month}-{day}",
                split="test" if variety in _TEST_VARIETIES else "train",
                path=folder,
            )
            for (variety, year, month, day), folder in sorted(found.items())
        ]

    def read(self, scan: Scan) -> Cloud:
        files = sorted(path for path in self.path_of(scan).glob("[!.]*.txt") if path.stat().st_size)
        if not files:
            raise self.unexpected(scan.path, "a file for each organ", "none with points")
        class_ids = [self._class_of(path).id for path in files]
        coords, colors = zip(*map(self._organ, files), strict=True)
        sizes = list(map(len, coords))
        cloud = Cloud(np.concatenate(coords), np.concatenate(colors))
        return self.labelled(scan, cloud, np.repeat(class_ids, sizes), np.repeat(np.arange(len(files)), sizes))

    def _class_of(self, path: Path) -> OrganClass:
        word = re.sub(r"[^a-z]", "", path.stem.lower())
        if word not in _CLASS_OF:
            raise self.unexpected(path, f"files named after {', '.join(_CLASS_OF)}", path.name)
        return _CLASS_OF[word]

    def _organ(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        cloud = read_cached(path)
        if cloud.color is not None and not cloud.fields:
            return cloud.coord, cloud.color
        if cloud.color is None and len(cloud.fields) == 3:  # a dark organ's colour could pass for ids
            color = np.stack(list(cloud.fields.values()), axis=1).astype(np.float32) / 255
            if color.min() >= 0 and color.max() <= 1:
                return cloud.coord, color
        raise self.unexpected(path, "the columns x y z r g b", "others")
