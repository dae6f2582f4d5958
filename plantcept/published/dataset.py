"""The base of a reader of a published dataset: it finds the files, and checks what is assumed about them."""

from __future__ import annotations

import filecmp
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from plantcept.cloud import Cloud
from plantcept.console import counted, listed, log
from plantcept.conventions import MILLIMETRES_PER_UNIT, NO_INSTANCE, UNLABELLED
from plantcept.errors import DatasetNotFoundError, PlantceptError
from plantcept.experiment.source import dataset_root
from plantcept.experiment.walking import walk
from plantcept.interfaces import Dataset, Scan
from plantcept.published.archives import is_archive
from plantcept.published.staging import Staging

Key = TypeVar("Key", bound=Hashable)

_PLANT_MILLIMETRES = (3, 10_000)  # wide, since it has only to tell metres from millimetres


class PublishedDataset(Dataset):
    """A dataset whose files lie anywhere below `root`. A reader gives `name`, `layout`, `scans` and `read`."""

    name: str  # as it is registered
    layout: str  # the files that are looked for, in words
    shared_folder: str | None = None  # the default folder of all the datasets that come in one download

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        if self.shared_folder and root == dataset_root(self.name, None) and not self.files():
            self.root = root.with_name(self.shared_folder)

    def files(self) -> list[Path]:
        """Every file below the root that is not hidden, the shallowest first."""
        if Staging(self.root).ready.exists():
            raise DatasetNotFoundError(f"{self.root} is half unpacked; `plantcept download {self.name}` finishes it")
        found = [folder / name for folder, _, names in walk(self.root.absolute()) for name in names]
        return sorted(found, key=lambda path: (len(path.parts), path))

    def not_found(self, found: str | None = None) -> DatasetNotFoundError:
        """Say what was expected, what was found instead, and how to get the dataset."""
        files = self.files()
        if found is None and files:
            names = [path.relative_to(self.root.absolute()).as_posix() for path in files[:3]]
            found = f"{counted(len(files), 'other file')}, such as {', '.join(names)}"
        elif found is None:
            found = "an empty folder" if self.root.is_dir() else "a file" if self.root.exists() else "no such folder"
        command = f"`plantcept download {self.name}`"
        if any(is_archive(path.name) and path.parent == self.root.absolute() for path in files):
            advice = f"If an archive there is the dataset, {command} unpacks it."
        elif self.downloads:
            advice = f"{command} fetches it. Or by hand: {self.how_to_get}"
        else:
            advice = f"{self.how_to_get} Put it in that folder; {command} unpacks an archive."
        return DatasetNotFoundError(
            f"{self.name} is not in {self.root.absolute()}: expected {self.layout}, but found {found}. "
            f"{advice} If it lies elsewhere, pass --data DIR."
        )

    def once_each(self, found: Iterable[tuple[Key, Path]]) -> dict[Key, Path]:
        """The first path of each scan, so that a second copy does not count twice. Having none is an error."""
        first: dict[Key, Path] = {}
        differing = []
        for key, path in found:
            if first.setdefault(key, path) != path and path.is_file() and not filecmp.cmp(first[key], path):
                differing.append(str(path))
        if not first:
            raise self.not_found()
        if differing:
            log.warning(
                f"{self.name}: ignoring second copies of scans, which differ from the first: {listed(differing)}"
            )
        return first

    def without_test_plants(self, scans: Sequence[Scan]) -> list[Scan]:
        """Leave out the scans of test plants that the source's own split would train on."""
        tested = {scan.plant for scan in scans if scan.split == "test"}
        if leaks := [scan for scan in scans if scan.split != "test" and scan.plant in tested]:
            names = listed([scan.name for scan in leaks])
            log.warning(f"{self.name}: leaving out {counted(len(leaks), 'training scan')} of test plants: {names}")
        return [scan for scan in scans if scan not in leaks]

    def path_of(self, scan: Scan) -> Path:
        if scan.path is None:
            raise PlantceptError(f"{scan.name} is not a scan of {self.name}: it has no file")
        return scan.path

    def unexpected(self, path: Path | None, expected: str, found: str) -> PlantceptError:
        return PlantceptError(f"{path}: {self.name} expects {expected}, but found {found}")

    def id_columns(self, scan: Scan, cloud: Cloud, expected: str, *counts: int) -> list[np.ndarray]:
        """The columns other than position, colour and normal, as integers. There must be one of `counts`."""
        if len(cloud.fields) not in counts:
            columns = len(cloud.fields) + sum(3 for own in (cloud.coord, cloud.color, cloud.normal) if own is not None)
            raise self.unexpected(scan.path, expected, f"{columns} columns, {len(cloud.fields)} of them for ids")
        return [self.whole(scan, values) for values in cloud.fields.values()]

    def whole(self, scan: Scan, values: np.ndarray) -> np.ndarray:
        if (wrong := (values != np.rint(values)) | (np.abs(values) > 2**53)).any():
            raise self.unexpected(
                scan.path, "whole numbers as ids", f"{values[wrong][0]} at point {wrong.argmax() + 1}"
            )
        return values.astype(np.int64)

    def labelled(self, scan: Scan, cloud: Cloud, segment: np.ndarray, instance: np.ndarray | None = None) -> Cloud:
        """The finished scan, once its ids and its size are checked. Only counted classes keep their `instance`."""
        if (unknown := ~np.isin(segment, [UNLABELLED, *(each.id for each in self.classes)])).any():
            expected = ", ".join(f"{each.id} {each.name}" for each in self.classes)
            found = listed([str(each) for each in np.unique(segment[unknown])])
            raise self.unexpected(scan.path, f"the ids {expected}", f"also {found}")
        self._check_size(scan, cloud)
        if instance is not None:
            counts = np.isin(segment, [each.id for each in self.classes if each.counted]) & (instance >= 0)
            instance = np.where(counts, instance, NO_INSTANCE)
        cloud = replace(cloud, segment=segment, instance=instance, fields={}, classes=self.classes)
        return replace(cloud, unit=self.unit, up=self.up, name=scan.name, plant=scan.plant, date=scan.date)

    def _check_size(self, scan: Scan, cloud: Cloud) -> None:
        sample = cloud.coord[:: len(cloud) // 10_000 + 1]
        sample = sample[np.isfinite(sample).all(axis=1)]
        if self.unit and len(sample):
            size = np.ptp(np.percentile(sample, [1, 99], axis=0), axis=0).max()
            least, most = (each / MILLIMETRES_PER_UNIT[self.unit] for each in _PLANT_MILLIMETRES)
            if not least <= size <= most:
                raise self.unexpected(scan.path, f"a plant {least:g} to {most:g} {self.unit} across", f"{size:.3g}")
