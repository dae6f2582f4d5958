"""Rose for plantcept: the point clouds of ROSE-X."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

import plantcept
from plantcept import Cloud, PlantceptError
from plantcept.console import listed
from plantcept.interfaces import Crop, Download, Scan
from plantcept.labels import parse_labels
from plantcept.published import PublishedDataset

ROSE = Crop(dataset="rose-x")

_SHARE = "https://uabox.univ-angers.fr/index.php/s/rnPm5EHFK6Xym9t"


class RoseX(PublishedDataset):
    """X-ray scans of 11 rosebushes. The user says what the ids mean, and the last quarter of the plants test."""

    name = "rose-x"
    layout = "point clouds as PLY files"
    takes_labels = True
    licence = "reported as CC BY 4.0 and as CC0"
    citation = "Dutagaci, Rasti, Galopin and Rousseau (2020). Plant Methods 16. doi:10.1186/s13007-020-00573-w"
    downloads = (
        Download(
            f"{_SHARE}/download",
            "ROSE-X.zip",
            "1afe6180f9313c5c0a4d2b453da581e75baef8aaec7b28a039ca2dfcf398ae3c",
            sha256_confirmed=False,
        ),
    )
    how_to_get = f"Get ROSE-X.zip from {_SHARE} ."

    def __init__(self, root: Path, labels: str | None = None) -> None:
        super().__init__(root)
        self.labels = labels
        self.classes = () if labels is None else parse_labels(labels).classes

    def scans(self) -> list[Scan]:
        found = self.once_each(
            ((self._plant(path), path.stem), path) for path in self.files() if path.suffix.lower() == ".ply"
        )
        if self.labels is None:
            raise _asking_for_labels(next(iter(found.values())))
        plants = sorted({plant for plant, _ in found}, key=lambda plant: (len(plant), plant))
        tested = plants[1:][-max(1, round(len(plants) / 4)) :]
        return [
            Scan(f"{plant}/{stem}", plant, None, "test" if plant in tested else "train", path)
            for (plant, stem), path in sorted(found.items())
        ]

    def read(self, scan: Scan) -> Cloud:
        return plantcept.read(self.path_of(scan), labels=self.labels)

    def _plant(self, path: Path) -> str:
        """The file names are unknown to us: a plant is the first number in the name, or else in the nearest folder."""
        words = reversed(path.relative_to(self.root.absolute()).with_suffix("").parts)
        numbers = (match[0] for word in words if (match := re.search(r"\d+(?![\dD])", word)))  # but not the 3 of 3D
        return f"rose-{next(numbers, path.stem)}"


def _asking_for_labels(path: Path) -> PlantceptError:
    fields = plantcept.read(path).fields.items()
    seen = [f"{name} = {listed([f'{value:g}' for value in np.unique(values)[:50]])}" for name, values in fields]
    return PlantceptError(
        f"rose-x needs --labels, since what its ids mean could not be verified. {path.name} has "
        f"{'; '.join(seen) or 'no label column'}. Look them up in the dataset's own notes, and name each, in the "
        'form --labels "leaf=ID,stem=ID,flower=ID,pot=ID,ignore=ID"'
    )
