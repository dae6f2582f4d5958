"""Reads Crops3D: its plots, and its single plants for the maize, tomato, rapeseed, cotton and potato packages."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath
from typing import Literal

import numpy as np

import plantcept
from plantcept import Cloud
from plantcept.console import log
from plantcept.interfaces import Download, Scan
from plantcept.labels import GROUND, PLANT
from plantcept.published import PublishedDataset

ONE_WITNESS = "What Crops3D's ids mean for this crop rests on one user's report, so check a scan's labels by eye."


class _Archive(PublishedDataset):
    """What the plants and the plots share: PLY files with the label in `scalar_sf`, and the authors' split."""

    licence = "reported as CC BY 4.0 and as CC0"
    citation = "Zhu, Zhai, Ren et al. (2024). Scientific Data 11: 1438. doi:10.1038/s41597-024-04290-0"
    downloads = (Download("https://springernature.figshare.com/ndownloader/files/50027964", "Crops3D.zip"),)
    how_to_get = "Get Crops3D.zip from https://doi.org/10.6084/m9.figshare.27313272 ."
    shared_folder = "crops3d"

    def _clouds(self) -> list[Path]:
        return [path for path in self.files() if path.suffix.lower() == ".ply"]

    def _with_ids(self, scan: Scan) -> tuple[Cloud, np.ndarray]:
        cloud = plantcept.read(self.path_of(scan))
        if "sf" not in cloud.fields:
            raise self.unexpected(scan.path, "the labels in scalar_sf", ", ".join(cloud.fields) or "no labels")
        return cloud, self.whole(scan, cloud.fields["sf"])

    def _splits(self, folder: Path, crop: str | None = None) -> dict[str, Literal["train", "test"]]:
        """The lists hold paths on the authors' computer, of which only the crop and the name count."""
        splits: dict[str, Literal["train", "test"]] = {}
        for split in ("train", "test"):
            if (listing := folder / f"{split}.txt").is_file():
                paths = [
                    PureWindowsPath(line.strip()) for line in listing.read_text("utf-8-sig", "replace").splitlines()
                ]
                splits |= {_scan_name(path): split for path in paths if crop in (None, path.parent.name.lower())}
        if not splits:
            log.warning(
                f"{self.name}: no scan is kept for testing, since no train.txt or test.txt in {folder} lists any"
            )
        return splits


class Crops3D(_Archive):
    """Coloured scans of one crop, in the authors' split, with classes but no organ instances.

    Files are `<crop>/*.ply`. The ids differ by crop, so each gives its own `classes`.
    """

    crop: str  # as its folder spells it

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.layout = f"single plants with organ labels, as Crops3D/{self.crop}/*.ply"

    def scans(self) -> list[Scan]:
        found = self.once_each((_scan_name(path), path) for path in self._one_variant())
        folders = {path.parent.parent for path in found.values()}
        splits = {folder: self._splits(folder, self.crop.lower()) for folder in folders}
        return self.without_test_plants(
            [
                Scan(name, f"{self.crop}/{self.plant_of(name)}", None, splits[path.parent.parent].get(name), path)
                for name, path in sorted(found.items())
            ]
        )

    def read(self, scan: Scan) -> Cloud:
        cloud, ids = self._with_ids(scan)
        return self.labelled(scan, cloud, self.class_ids(ids))

    def plant_of(self, name: str) -> str:
        return name

    def class_ids(self, ids: np.ndarray) -> np.ndarray:
        return ids

    def _one_variant(self) -> list[Path]:
        """The archive holds each plant in full and thinned, and plots whose ids are plants, not organs."""
        clouds = self._clouds()
        plots = set(filter(_plots_folder, clouds))
        plants = [path for path in clouds if path.parent.name.lower() == self.crop.lower() and path not in plots]
        if plots and not plants:
            raise self.not_found("the plots of Crops3D_IS, whose ids are whole plants, not organs (`crops3d-plots`)")
        full = [path for path in plants if not path.stem.endswith("_10k") and path.parent.parent.name != "Crops3D_10k"]
        if plants and not full:
            log.warning(f"{self.name}: using the copies thinned to 10,000 points, since the full scans are not there")
        return full or plants


class Crops3DPlots(_Archive):
    """Plots of maize, potato and rapeseed, in the authors' split. The label is 0 for ground, or a plant's number."""

    name = "crops3d-plots"
    layout = "plots with plant ids, as Crops3D_IS/*/*.ply"
    classes = (GROUND, PLANT)

    def scans(self) -> list[Scan]:
        folders = {path: folder for path in self._clouds() if (folder := _plots_folder(path))}
        found = self.once_each((path.stem, path) for path in folders)
        splits = {folder: self._splits(folder) for folder in {folders[path] for path in found.values()}}
        return [Scan(name, name, None, splits[folders[path]].get(name), path) for name, path in sorted(found.items())]

    def read(self, scan: Scan) -> Cloud:
        cloud, ids = self._with_ids(scan)
        return self.labelled(scan, cloud, np.minimum(ids, PLANT.id), ids)


def _plots_folder(path: Path) -> Path | None:
    return next((folder for folder in path.parents if folder.name.lower() == "crops3d_is"), None)


def _scan_name(path: Path | PureWindowsPath) -> str:
    return (path.stem if path.suffix.lower() == ".ply" else path.name).removesuffix("_10k")
