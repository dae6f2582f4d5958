"""Writes labelled scans in Pointcept's layout, with a config that trains on them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from plantcept.cloud import OrganClass
from plantcept.console import progress
from plantcept.data.classes import relabelled, united
from plantcept.data.prepare import mapped, neighbourhoods
from plantcept.data.sampling.farthest import FarthestPoints
from plantcept.errors import PlantceptError, UnreadableError
from plantcept.experiment.inputs import Inputs
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import Source, open_source
from plantcept.failures import Failures
from plantcept.interfaces import Scan
from plantcept.io.atomic import atomic_folder
from plantcept.pointcept.config_writer import BACKBONES
from plantcept.pointcept.exporting import CONFIG, Exporter, check_free, describe_export, metres
from plantcept.pointcept.grid import in_sphere
from plantcept.training.examples import load_examples
from plantcept.training.planning.fingerprint import Fingerprint, take_fingerprint
from plantcept.training.planning.planner import Planner
from plantcept.training.planning.validation import spread_over
from plantcept.training.split import check_validation, show_split, usable_scans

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
    check_free(out, opened, overwrite)
    usable = usable_scans(opened)
    planner = Planner({}, usable, torch.device("cpu"))
    held_out = set(planner["validation_plants"])
    check_validation(held_out, usable)
    show_split(opened, usable, held_out)
    fingerprint, relative_spacing, classes = _measured(opened, [scan for scan in usable if scan.plant not in held_out])
    axis = planner.finish(fingerprint, classes).up
    has_color, classes = fingerprint.input_shares["color"] == 1, united([*opened.dataset.classes, *classes])
    exporter = Exporter(fingerprint.spacing, relative_spacing, has_color, axis, classes)
    failures = Failures(len(opened.scans))
    with atomic_folder(out) as partial:
        for scan in progress(opened.scans, "writing"):
            with failures.caught(scan.name, UnreadableError):
                split = "test" if scan.split == "test" else "val" if scan.plant in held_out else "train"
                exporter.add(opened.read(scan), partial, split)
        exported = exporter.finish(partial, model, opened.dataset.simulated)
    describe_export(exported, out)
    failures.raise_any(out / CONFIG)
    return out / CONFIG


def _measured(source: Source, training: Sequence[Scan]) -> tuple[Fingerprint, float, tuple[OrganClass, ...]]:
    """The fingerprint of some training scans, in metres if they have a unit, their relative spacing and classes."""
    by_name = {scan.name: scan for scan in training}
    few = [by_name[name] for name in spread_over(list(by_name), min(len(by_name), _MEASURED_SCANS))]
    examples = load_examples(source, few, _VOXELS, FarthestPoints(), 0, Failures(len(few)))
    classes = united(each for example in examples for each in example.cloud.classes)
    examples = [each.mapped(relabelled, classes).mapped(mapped, np.eye(3) * metres(each.unit)) for each in examples]
    relative = np.median([neighbourhoods(in_sphere(each.cloud.coord), 4)[1] for each in examples])
    return take_fingerprint(examples, classes), float(relative), classes
