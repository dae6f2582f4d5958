"""Labelled scans as they are held in memory for training: a few small samples of each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.console import listed, log, progress
from plantcept.conventions import REMOVED
from plantcept.data.mesh_surface import is_mesh
from plantcept.data.prepare import thin, transformed
from plantcept.data.valid_points import valid_points
from plantcept.errors import PlantceptError, UnreadableError
from plantcept.experiment.source import Source, digest
from plantcept.failures import Failures
from plantcept.interfaces import Sampler, Scan
from plantcept.io import written_as
from plantcept.io.class_fields import classes_in

_SAMPLES = 3  # of a dense scan, so that the network cannot learn one choice of points by heart
_MOST_REFUSED = 3
_POOL = 16  # a sample is drawn from at most this many times its size, which bounds the time for a huge scan


@dataclass(frozen=True)
class Example:
    scan: Scan
    samples: Sequence[Cloud]  # centred, in the scan's own unit and orientation
    points: int  # in the scan itself, or on the faces of a mesh
    digest: str
    unit: str | None
    up: str | None  # if the user, the file or the dataset said so

    @property
    def cloud(self) -> Cloud:
        return self.samples[0]

    def mapped(self, change: Callable[..., Cloud], *arguments: object) -> Example:
        return replace(self, samples=[change(sample, *arguments) for sample in self.samples])


def load_examples(
    source: Source, scans: Sequence[Scan], count: int, sampler: Sampler, seed: int, unreadable: Failures
) -> list[Example]:
    """Read and check every scan, one at a time, and keep samples of up to `count` points.

    A damaged file is noted in `unreadable` and left out. Labels that make no sense stop everything, since the
    cause is likely to spoil the other scans too.
    """
    examples, unlabelled, partly, untouched, refused = [], [], [], [], Failures(len(scans))
    for scan in progress(scans, "reading"):
        with refused.caught(scan.name), unreadable.caught(scan.name, UnreadableError):
            whole = source.read(scan)
            cloud = _without_removed(whole)
            if scan.path and written_as(scan.path) == "segment":
                untouched.append(scan.name)
            valid = valid_points(cloud)[1]
            points = len(valid if is_mesh(cloud) else cloud)
            samples = _samples(valid, count, sampler, np.random.default_rng(seed))
            if np.isin(np.asarray(samples[0].segment), [each.id for each in cloud.classes]).any():
                if missing := int(np.count_nonzero(np.asarray(cloud.segment) < 0)):
                    partly.append(f"{scan.name} ({missing:,})")
                examples.append(Example(scan, samples, points, digest(whole), cloud.unit, cloud.up))
            else:
                unlabelled.append(cloud.name)
        if len(refused.messages) == _MOST_REFUSED:
            raise PlantceptError("\n".join([f"{_MOST_REFUSED} or more scans cannot be used:", *refused.messages]))
    refused.raise_any()
    if not examples:
        unreadable.raise_any()
        raise PlantceptError(f"{source.name}: no point has a label")
    if unlabelled:
        log.warning(f"left out, since none of their points has a label: {listed(unlabelled)}")
    if untouched:
        log.warning(f"still as `segment` wrote them, so any mistakes in them are learnt: {listed(untouched)}")
    if partly and source.dataset.takes_labels:
        log.warning(f"points that are ignored or labelled -1, -2 or NaN are not trained on: {listed(partly)}")
    return examples


def _without_removed(cloud: Cloud) -> Cloud:
    """In a file that plantcept wrote, -1 marks a pot or such, which a model is never shown."""
    is_kept = np.asarray(cloud.segment) != REMOVED
    return cloud[is_kept] if classes_in(cloud.fields) and 0 < is_kept.sum() < len(cloud) else cloud


def _samples(cloud: Cloud, count: int, sampler: Sampler, rng: np.random.Generator) -> list[Cloud]:
    if len(cloud) <= 1.2 * count:
        pools = [cloud]
    else:
        size = min(int(0.9 * len(cloud)), _POOL * count)
        pools = [cloud[rng.choice(len(cloud), size, replace=False)] for _ in range(_SAMPLES)]
    return [transformed(thin(pool, count, sampler, rng), np.eye(3)) for pool in pools]
