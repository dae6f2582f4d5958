"""Writes scans in Pointcept's layout, and gathers what its config must say of them."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.console import counted, log
from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT
from plantcept.data.classes import organ_numbers, relabelled, united
from plantcept.data.prepare import mapped
from plantcept.data.valid_points import valid_points
from plantcept.errors import PlantceptError
from plantcept.experiment.names import SPLITS
from plantcept.experiment.source import Source, digest
from plantcept.io import write
from plantcept.io.atomic import atomic_write
from plantcept.io.outputs.tables import write_csv
from plantcept.pointcept.config_writer import Exported, config_text
from plantcept.pointcept.grid import standing
from plantcept.pointcept.origin import Origin

CONFIG, _SCANS = "config.py", "scans.csv"


@dataclass
class Exporter:
    """Writes one scan at a time. `up` is the axis of those that state none, or "varies"."""

    spacing: float  # in metres, if the scans have a unit
    relative_spacing: float  # of a plant that is fitted into a sphere of radius 1
    has_color: bool  # that is not painted on, and so cannot show the labels
    up: str
    classes: tuple[OrganClass, ...]  # only ever added to, so the scans written so far keep their meaning
    rows: list[tuple] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    trained: dict[str, str] = field(default_factory=dict)  # plants, by the digests of their scans
    all_upright: bool = True
    all_metric: bool = True

    def add(self, cloud: Cloud, root: Path, split: str) -> None:
        self.classes = united([*self.classes, *cloud.classes])
        points = relabelled(valid_points(cloud)[1], self.classes)
        up = cloud.up or (self.up if self.up in AXES else None)
        points = mapped(points, standing(np.array(AXES[up or "+z"])))
        points = replace(
            points,
            coord=points.coord * metres(cloud.unit),
            instance=organ_numbers(points),
            unit=cloud.unit and "m",
            up=up and "+z",
            crs=None,
        )
        name = self._name(cloud.name)
        write(points, root / split / name, "pointcept")
        self.rows.append((f"{split}/{name}", cloud.plant, cloud.date, split))
        self.has_color &= cloud.color is not None
        self.all_upright &= up is not None
        self.all_metric &= cloud.unit is not None
        if split == "train":
            self.trained[digest(cloud)] = str(cloud.plant)

    def finish(self, root: Path, model: str, simulated: bool) -> Exported:
        """Write the table of scans and the config."""
        exported = self._exported(simulated)
        write_csv(root / _SCANS, ("scan", "plant", "date", "split"), self.rows)
        with atomic_write(root / CONFIG) as file:
            file.write(config_text(exported, model).encode())
        return exported

    def _exported(self, simulated: bool) -> Exported:
        unit, plants = "m" if self.all_metric else None, sorted(set(self.trained.values()))
        ids = [each.id for each in self.classes]
        return Exported(
            names=[each.name for each in self.classes],
            features=["coord", "color"] if self.has_color else ["coord"],
            grid_size=float(f"{self.spacing if unit else self.relative_spacing:.2g}"),
            counts=Counter(row[-1] for row in self.rows),
            origin=Origin(unit, self.all_upright, ids, simulated, plants, sorted(self.trained)),
        )

    def _name(self, scan: str) -> str:
        """A folder name without slashes that no other scan has, since Pointcept knows a scan by that name alone."""
        *folders, last = scan.split("/")
        parts = [*(each for each in folders if each.lower() not in SPLITS), last]
        plain = re.sub(r"[^\w.+-]|^\.", "_", "_".join(parts))
        names = (plain if copy == 1 else f"{plain}-{copy}" for copy in count(1))
        name = next(name for name in names if name.lower() not in self.names)
        self.names.add(name.lower())
        return name


def check_free(out: Path, source: Source, overwrite: bool) -> None:
    """Refuse an `out` that is not empty. `overwrite` allows only an earlier export, as the folder is replaced."""
    names = {path.name for path in out.iterdir()} if out.is_dir() else set()
    is_export = CONFIG in names and names <= {CONFIG, _SCANS, "train", "val", "test", ".DS_Store"}
    if out.is_file() or (names and not is_export):
        raise PlantceptError(f"{out} is not an empty folder; choose another --out")
    if names and not overwrite:
        raise PlantceptError(f"{out} is not an empty folder; choose another --out, or give --overwrite")
    if any(scan.path and scan.path.resolve().is_relative_to(out.resolve()) for scan in source.scans):
        raise PlantceptError(f"{out} holds the scans, which would be replaced; choose another --out")
    for name in source.names:
        if out.resolve().is_relative_to(name):
            raise PlantceptError(f"{out} lies among the scans, which would then be there twice; choose another --out")


def metres(unit: str | None) -> float:
    return MILLIMETRES_PER_UNIT[unit] / 1000 if unit else 1.0


def describe_export(data: Exported, out: Path) -> None:
    splits = ", ".join(f"{counted(scans, 'scan')} in {split}" for split, scans in data.counts.items())
    voxels = f"voxels of {data.grid_size:g} " + (data.origin.unit or "of a plant's reach, as not all scans have a unit")
    log.info(f"{out}: {splits}. The config takes {', '.join(data.features)} on {voxels}")
    if not data.counts.get("val"):
        log.warning("there are too few plants to spare one, so Pointcept's validation scores are on training scans")
    if not data.origin.upright:
        log.warning("the plants stand on different axes, so they lie as they did and the config turns them at random")
    log.info(f"Next, in Pointcept's folder: PYTHONPATH=. python tools/train.py --config-file {out.resolve() / CONFIG}")
