"""What the user named as data: folders, datasets, or nothing but the installed crop."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.console import log
from plantcept.errors import DatasetNotFoundError, PlantceptError
from plantcept.experiment.combined import Combined, as_declared
from plantcept.experiment.folder import Folder
from plantcept.experiment.inputs import Inputs, as_list, identified, with_sowing
from plantcept.experiment.options import NO_OPTIONS, ScanOptions
from plantcept.interfaces import Crop, Dataset, Scan
from plantcept.labels import suggest_labels

_Part = tuple[str, Dataset, list[Scan]]


@dataclass(frozen=True)
class Source:
    """Labelled scans, with the unit and up axis that the user gave for them."""

    names: Sequence[str]  # of datasets, or absolute paths
    dataset: Dataset
    scans: Sequence[Scan]
    unit: str | None = None
    up: str | None = None

    @property
    def name(self) -> str:
        return " + ".join(self.names)

    @property
    def title(self) -> str:
        """Without the folders above, which a shared page should not show."""
        return " + ".join(Path(name).name for name in self.names)

    def read(self, scan: Scan) -> Cloud:
        cloud = as_declared(self.dataset.read(scan), self.dataset)
        if cloud.segment is None:
            advice = suggest_labels(cloud.fields) or "it has no column that --labels could name"
            raise PlantceptError(f"{scan.path or scan.name}: labelled scans are needed, and {advice}")
        return identified(replace(cloud, unit=self.unit or cloud.unit, up=self.up or cloud.up), scan)


def digest(cloud: Cloud) -> str:
    """Recognises a scan under another name."""
    return hashlib.sha256(np.ascontiguousarray(cloud.coord).data).hexdigest()[:16]


def dataset_root(name: str, data: str | Path | None = None) -> Path:
    """Where a dataset lies, or is downloaded to."""
    home = Path(os.environ.get("PLANTCEPT_DATA") or Path.home() / "plantcept-data")
    return home / name if data is None else Path(data)


def open_source(source: Inputs | None, data: Inputs | None = None, options: ScanOptions = NO_OPTIONS) -> Source:
    """`data` holds a folder for each named dataset that has files, in their order."""
    return open_sources([as_list(source)], data, options)[0]


def open_sources(groups: Sequence[Sequence[str | Path]], data: Inputs | None, options: ScanOptions) -> list[Source]:
    """One source for each group of names."""
    roots, labels, leaflets = as_list(data), options.labels, options.leaflets
    grouped = [[_open(name, roots, labels) for name in dict.fromkeys(group or [_only_crop()])] for group in groups]
    parts = [part for group in grouped for part in group]
    names = [name for name, _, _ in parts]
    if roots:
        raise PlantceptError(
            f"--data says where a named dataset lies, but none of {', '.join(names)} is left for {roots[0]}"
        )
    own = [dataset for _, dataset, _ in parts if dataset.takes_labels]
    if (labels is not None or leaflets) and not own:
        flag = "--leaflets" if labels is None else "--labels"
        raise PlantceptError(f"{flag} is for a folder of your own scans; {' + '.join(names)} has its own classes")
    for dataset in own if leaflets else ():
        dataset.leaf_instance = "leaflet"
    for caveat in dict.fromkeys(dataset.caveat for _, dataset, _ in parts if dataset.caveat):
        log.warning(caveat)
    return [_joined(group, options) for group in grouped]


def _joined(parts: Sequence[_Part], options: ScanOptions) -> Source:
    names = [name for name, _, _ in parts]
    _, dataset, scans = parts[0]
    if len(parts) > 1:
        short = [Path(name).name for name in names]
        named = dict(zip(short if len(set(short)) == len(names) else names, parts, strict=True))
        dataset = Combined({key: part[1] for key, part in named.items()}, {key: part[2] for key, part in named.items()})
        scans = dataset.scans()
    return Source(names, dataset, with_sowing(scans, options.sown), options.unit, options.up)


def _open(name: str | Path, roots: list[str | Path], labels: str | None) -> _Part:
    """Takes the first of `roots` if the dataset needs one."""
    if isinstance(name, str) and name in registry.names("datasets"):
        return _open_dataset(name, roots, labels)
    is_crop = isinstance(name, str) and name in registry.names("crops")
    if Path(name).exists() and not (is_crop and roots):
        folder = Folder(Path(name), labels)
        return str(Path(name).resolve()), folder, folder.scans()
    if is_crop:
        return _open_crop(str(name), roots, labels)
    registry.refuse_if_not_installed(str(name), "datasets", "crops")
    known = ", ".join(registry.names("datasets")) or "none"
    raise PlantceptError(f"{name} is neither a file or folder nor an installed dataset ({known})")


def _open_dataset(name: str, roots: list[str | Path], labels: str | None) -> _Part:
    kind = registry.load("datasets", name)
    root = dataset_root(name, roots.pop(0) if roots and not kind.simulated else None)
    dataset: Dataset = kind(root, labels) if kind.takes_labels else kind(root)
    return name, dataset, list(dataset.scans())


def _open_crop(name: str, roots: list[str | Path], labels: str | None) -> _Part:
    crop: Crop = registry.load("crops", name)
    is_pointed_to = bool(roots)
    try:
        return _open_dataset(crop.dataset, roots, labels)
    except DatasetNotFoundError as error:
        if crop.simulated is None or is_pointed_to:
            raise
        log.warning(f"using simulated {name} plants ({crop.simulated}), not real ones. {error}")
        return _open_dataset(crop.simulated, [], None)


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
