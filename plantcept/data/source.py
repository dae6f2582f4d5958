"""What the user named as data: a folder, a dataset, or nothing but the installed crop."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.console import counted, log, progress
from plantcept.data.folder import Folder
from plantcept.errors import DatasetNotFoundError, PlantceptError
from plantcept.interfaces import Crop, Dataset, Scan


@dataclass(frozen=True)
class Source:
    """Labelled scans, with the unit and up axis that the user gave for them."""

    name: str  # a dataset's name, or an absolute path
    dataset: Dataset
    scans: Sequence[Scan]
    unit: str | None = None
    up: str | None = None

    def read(self, scan: Scan) -> Cloud:
        cloud, dataset = self.dataset.read(scan), self.dataset
        if cloud.segment is None:
            columns = f"its columns {', '.join(cloud.fields)} are unexplained" if cloud.fields else "it has no labels"
            raise PlantceptError(
                f"{scan.path or scan.name}: {columns}. Labelled scans are needed, and --labels such as "
                '"stem=2,leaf=3+" to say what their ids mean'
            )
        return replace(
            cloud,
            classes=cloud.classes or dataset.classes,
            unit=self.unit or cloud.unit or dataset.unit,
            up=self.up or cloud.up or dataset.up,
            name=scan.name,
            plant=scan.plant,
            date=scan.date,
        )

    def read_each(self, scans: Sequence[Scan], doing: str) -> Iterator[tuple[Scan, Cloud]]:
        """Yield the scans that can be read, then raise one error that names those that cannot."""
        failures = []
        for scan in progress(scans, doing):
            try:
                cloud = self.read(scan)
            except PlantceptError as error:
                failures.append(str(error))
            else:
                if not failures:
                    yield scan, cloud
        if len(failures) > 1:
            failures = [f"{counted(len(failures), 'scan')} of {len(scans)} cannot be used, such as:", *failures[:5]]
        if failures:
            raise PlantceptError("\n".join(failures))


def digest(cloud: Cloud) -> str:
    """Recognises a scan under another name."""
    return hashlib.sha256(np.ascontiguousarray(cloud.coord).data).hexdigest()[:16]


def open_source(
    name: str | Path | None,
    data: str | Path | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
) -> Source:
    if name is None:
        source = _crop_source(_only_crop(), data)
    elif isinstance(name, str) and name in registry.names("datasets"):
        source = _dataset_source(name, data)
    elif Path(name).exists():
        if data is not None:
            raise PlantceptError(f"--data says where a named dataset lies, but {name} is itself a path")
        folder = Folder(Path(name), labels)
        return Source(str(Path(name).resolve()), folder, folder.scans(), unit, up)
    elif isinstance(name, str) and name in registry.names("crops"):
        source = _crop_source(name, data)
    else:
        known = ", ".join(registry.names("datasets")) or "none"
        raise PlantceptError(f"{name} is neither a file or folder nor an installed dataset ({known})")
    if labels is not None:
        raise PlantceptError(f"--labels is for a folder of your own scans; {source.name} has its own classes")
    if source.dataset.caveat:
        log.warning(source.dataset.caveat)
    return replace(source, unit=unit, up=up)


def _dataset_source(name: str, data: str | Path | None) -> Source:
    home = Path(os.environ.get("PLANTCEPT_DATA") or Path.home() / "plantcept-data")
    dataset: Dataset = registry.load("datasets", name)(home / name if data is None else Path(data))
    return Source(name, dataset, dataset.scans())


def _crop_source(name: str, data: str | Path | None) -> Source:
    crop: Crop = registry.load("crops", name)
    try:
        return _dataset_source(crop.dataset, data)
    except DatasetNotFoundError as error:
        if crop.simulated is None or data is not None:
            raise
        log.warning(f"using simulated {name} plants ({crop.simulated}), not real ones. {error}")
        return _dataset_source(crop.simulated, None)


def _only_crop() -> str:
    crops = registry.names("crops")
    if len(crops) == 1:
        return crops[0]
    if not crops:
        raise PlantceptError("name a folder of labelled scans, or install a crop package such as plantcept-strawberry")
    raise PlantceptError(
        f"several crops are installed: {', '.join(crops)}. Name one, as in `plantcept train {crops[0]}`, "
        f"or one of their datasets: {', '.join(registry.names('datasets'))}"
    )
