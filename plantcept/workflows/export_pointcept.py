"""Writes labelled scans in Pointcept's layout, with a config that trains on them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np
import torch

from plantcept.cloud import Cloud, OrganClass
from plantcept.console import counted, log, progress
from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT
from plantcept.data.classes import organ_numbers, relabelled, united
from plantcept.data.prepare import mapped, neighbourhoods
from plantcept.data.sampling.farthest import FarthestPoints
from plantcept.data.valid_points import valid_points
from plantcept.errors import PlantceptError, UnreadableError
from plantcept.experiment.inputs import Inputs
from plantcept.experiment.names import SPLITS
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import Source, digest, open_source
from plantcept.failures import Failures
from plantcept.interfaces import Scan
from plantcept.io import write
from plantcept.io.outputs.atomic import atomic_folder, atomic_write
from plantcept.measuring.tables import write_csv
from plantcept.pointcept.config_writer import BACKBONES, Exported, config_text
from plantcept.pointcept.grid import in_sphere, standing
from plantcept.pointcept.origin import Origin
from plantcept.training.examples import load_examples
from plantcept.training.planning.fingerprint import Fingerprint, take_fingerprint
from plantcept.training.planning.planner import Planner
from plantcept.training.planning.validation import spread_over
from plantcept.training.split import check_validation, show_split, usable_scans

CONFIG = "config.py"
_SCANS = "scans.csv"
_MEASURED_SCANS = 16
_VOXELS = 16384  # in a typical plant, if its scan has as many points


def export_pointcept(
    source: Inputs,
    *,
    out: str | Path,
    model: str = "SpUNet-v1m1",
    data: Inputs | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write datasets or folders of labelled scans to `out`, split by plant as `train` would, and return the config.

    `out` must be empty or, with `overwrite`, hold nothing but an earlier export.
    Files that cannot be read are left out, and named in a `ScansFailedError` once the rest is written.
    """
    if model not in BACKBONES:
        raise PlantceptError(f"--model must be one of {', '.join(BACKBONES)}, not {model!r}")
    out, opened = Path(out), open_source(source, data, ScanOptions(labels, unit, up))
    _check_free(out, opened, overwrite)
    usable = usable_scans(opened)
    planner = Planner({}, usable, torch.device("cpu"))
    held_out = set(planner["validation_plants"])
    check_validation(held_out, usable)
    show_split(opened, usable, held_out)
    fingerprint, relative_spacing, classes = _measured(opened, [scan for scan in usable if scan.plant not in held_out])
    axis = planner.finish(fingerprint, classes).up
    writer = _Writer(fingerprint, relative_spacing, axis, united([*opened.dataset.classes, *classes]))
    failures = Failures(len(opened.scans))
    with atomic_folder(out) as partial:
        for scan in progress(opened.scans, "writing"):
            with failures.caught(scan.name, UnreadableError):
                split = "test" if scan.split == "test" else "val" if scan.plant in held_out else "train"
                writer.add(opened.read(scan), partial, split)
        exported = writer.exported(opened.dataset.simulated)
        write_csv(partial / _SCANS, ("scan", "plant", "date", "split"), writer.rows)
        with atomic_write(partial / CONFIG) as file:
            file.write(config_text(exported, model).encode())
    _report(exported, out)
    failures.raise_any(out / CONFIG)
    return out / CONFIG


@dataclass
class _Writer:
    """Writes one scan at a time. `up` is the axis of those that state none, or "varies"."""

    fingerprint: Fingerprint
    relative_spacing: float  # of a plant that is fitted into a sphere of radius 1
    up: str
    classes: tuple[OrganClass, ...]  # only ever added to, so the scans written so far keep their meaning
    rows: list[tuple] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    trained: dict[str, str] = field(default_factory=dict)  # plants, by the digests of their scans
    all_colored: bool = True
    all_upright: bool = True
    all_metric: bool = True

    def add(self, cloud: Cloud, root: Path, split: str) -> None:
        self.classes = united([*self.classes, *cloud.classes])
        subject = relabelled(valid_points(cloud)[1], self.classes)
        up = cloud.up or (self.up if self.up in AXES else None)
        subject = mapped(subject, standing(np.array(AXES[up or "+z"])))
        subject = replace(
            subject,
            coord=subject.coord * _metres(cloud.unit),
            instance=organ_numbers(subject),
            unit=cloud.unit and "m",
            up=up and "+z",
            crs=None,
        )
        name = self._name(cloud.name)
        write(subject, root / split / name, "pointcept")
        self.rows.append((f"{split}/{name}", cloud.plant, cloud.date, split))
        self.all_colored &= cloud.color is not None
        self.all_upright &= up is not None
        self.all_metric &= cloud.unit is not None
        if split == "train":
            self.trained[digest(cloud)] = str(cloud.plant)

    def exported(self, simulated: bool) -> Exported:
        unit, plants = "m" if self.all_metric else None, sorted(set(self.trained.values()))
        ids = [each.id for each in self.classes]
        # The fingerprint does not count colour that is painted on, and may show the labels.
        has_color = self.all_colored and self.fingerprint.input_shares["color"] == 1
        return Exported(
            names=[each.name for each in self.classes],
            features=["coord", *["color"] * has_color],
            grid_size=float(f"{self.fingerprint.spacing if unit else self.relative_spacing:.2g}"),
            counts=Counter(row[-1] for row in self.rows),
            origin=Origin(unit, self.all_upright, ids, simulated, plants, sorted(self.trained)),
        )

    def _name(self, scan: str) -> str:
        """Pointcept looks one folder deep, and names its results after the scan alone."""
        *folders, last = scan.split("/")
        parts = [*(each for each in folders if each.lower() not in SPLITS), last]
        plain = re.sub(r"[^\w.+-]|^\.", "_", "_".join(parts))
        names = (plain if copy == 1 else f"{plain}-{copy}" for copy in count(1))
        name = next(name for name in names if name.lower() not in self.names)
        self.names.add(name.lower())
        return name


def _check_free(out: Path, source: Source, overwrite: bool) -> None:
    """The whole folder is replaced, so even `overwrite` needs it to hold nothing else."""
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


def _measured(source: Source, training: Sequence[Scan]) -> tuple[Fingerprint, float, tuple[OrganClass, ...]]:
    """The fingerprint of some training scans, in metres if they have a unit, their relative spacing and classes."""
    by_name = {scan.name: scan for scan in training}
    few = [by_name[name] for name in spread_over(list(by_name), min(len(by_name), _MEASURED_SCANS))]
    examples = load_examples(source, few, _VOXELS, FarthestPoints(), 0, Failures(len(few)))
    classes = united(each for example in examples for each in example.cloud.classes)
    examples = [each.mapped(relabelled, classes).mapped(mapped, np.eye(3) * _metres(each.unit)) for each in examples]
    relative = np.median([neighbourhoods(in_sphere(each.cloud.coord), 4)[1] for each in examples])
    return take_fingerprint(examples, classes), float(relative), classes


def _metres(unit: str | None) -> float:
    return MILLIMETRES_PER_UNIT[unit] / 1000 if unit else 1.0


def _report(data: Exported, out: Path) -> None:
    splits = ", ".join(f"{counted(scans, 'scan')} in {split}" for split, scans in data.counts.items())
    voxels = f"voxels of {data.grid_size:g} " + (data.origin.unit or "of a plant's reach, as not all scans have a unit")
    log.info(f"{out}: {splits}. The config takes {', '.join(data.features)} on {voxels}")
    if not data.counts.get("val"):
        log.warning("there are too few plants to spare one, so Pointcept's validation scores are on training scans")
    if not data.origin.upright:
        log.warning("the plants stand on different axes, so they lie as they did and the config turns them at random")
    log.info(f"Next, in Pointcept's folder: PYTHONPATH=. python tools/train.py --config-file {out.resolve() / CONFIG}")
