"""Several datasets as one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.console import listed, log
from plantcept.data.classes import united
from plantcept.interfaces import Dataset, Scan


class Combined(Dataset):
    """Classes are matched by name, and so are plants. Scans are named `<part>/<scan>`."""

    def __init__(self, parts: Mapping[str, Dataset], scans: Mapping[str, list[Scan]]) -> None:
        super().__init__(Path())
        self.classes = united(each for dataset in parts.values() for each in dataset.classes)
        self.simulated = all(dataset.simulated for dataset in parts.values())
        self._origins = {f"{part}/{scan.name}": (parts[part], scan) for part in parts for scan in scans[part]}

        with_leaves = {part: dataset for part, dataset in parts.items() if _tells_leaves_apart(dataset)}
        if leaflets := [part for part, dataset in with_leaves.items() if dataset.leaf_instance == "leaflet"]:
            leaves = [part for part in with_leaves if part not in leaflets]
            self.leaf_instance = "mixed" if leaves else "leaflet"
        if self.leaf_instance == "mixed":
            log.warning(
                f"an organ is a leaflet in {listed(leaflets)} but a whole leaf in {listed(leaves)}. That suits simple "
                "leaves beside leaflets; on compound leaves, counts will mean neither"
            )

    def scans(self) -> list[Scan]:
        scans = [(dataset, replace(scan, name=name)) for name, (dataset, scan) in self._origins.items()]
        tested = {scan.plant: dataset for dataset, scan in scans if scan.split == "test"}
        # Two datasets may show one plant, and what either keeps for testing must not be trained on.
        return [scan if tested.get(scan.plant, own) is own else replace(scan, split="test") for own, scan in scans]

    def read(self, scan: Scan) -> Cloud:
        dataset, own = self._origins[scan.name]
        return as_declared(dataset.read(own), dataset)


def as_declared(cloud: Cloud, dataset: Dataset) -> Cloud:
    """The cloud, with the dataset's classes, unit and up axis where it has none of its own."""
    return replace(
        cloud, classes=cloud.classes or dataset.classes, unit=cloud.unit or dataset.unit, up=cloud.up or dataset.up
    )


def _tells_leaves_apart(dataset: Dataset) -> bool:
    """The classes of a user's folder may turn out to be counted only when it is read."""
    return dataset.takes_labels or any(
        each.counted and each.name.lower().startswith("leaf") for each in dataset.classes
    )
