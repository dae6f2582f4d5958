"""What every sampler must do."""

from __future__ import annotations

from dataclasses import replace
from unittest import SkipTest

import numpy as np

from plantcept.checks.case import Subject, expect
from plantcept.checks.plant import seedling
from plantcept.cloud import Cloud

_POINTS, _COUNT = 3000, 400


def gives_about_as_many_distinct_rows(subject: Subject) -> None:
    """Return an integer array of about `count` row numbers, each once: not a mask, and not the points themselves."""
    for count in (16, _COUNT, _POINTS - 1):
        found = len(_rows(subject, seedling(_POINTS), count))
        expect(count / 2 <= found <= 2 * count, f"asked for {count} rows, it gave {found}")


def takes_odd_scans(subject: Subject) -> None:
    """A scan may be flat, lie on a line, repeat its points, or lack colour. Guard any division by a distance."""
    cloud = replace(seedling(_POINTS), color=None)
    for coord in (cloud.coord * [1, 1, 0], cloud.coord * [0, 0, 1], cloud.coord[np.arange(_POINTS) % 100]):
        _rows(subject, replace(cloud, coord=coord))


def repeats_itself(subject: Subject) -> None:
    """Draw from `rng` alone, and do not change the cloud, so that a run can be replayed."""
    cloud = seedling(_POINTS)
    first, second = _rows(subject, cloud), _rows(subject, cloud)
    expect(np.array_equal(cloud.coord, seedling(_POINTS).coord), "it changed the cloud's coordinates")
    expect(np.array_equal(first, second), "the same seed gave other rows")


def ignores_unit_and_origin(subject: Subject) -> None:
    """Scans come in mm or m, and at map coordinates. Derive lengths from the cloud, and centre it before float32."""
    cloud = seedling(_POINTS)
    rows = _rows(subject, cloud)
    for how, coord in (
        ("in metres", cloud.coord / 1000),
        ("far from the origin", cloud.coord + np.array([5e8, 5e9, 0])),
    ):
        shared = np.isin(rows, _rows(subject, replace(cloud, coord=coord, unit=None))).mean()
        expect(shared >= 0.8, f"of the same scan {how}, it picks only {shared:.0%} of the same points")


def reads_no_labels(subject: Subject) -> None:
    """New scans have no labels. Set `uses_labels = True` if it needs them, and it will serve training only."""
    if subject.plugin.uses_labels:
        raise SkipTest("it says that it uses labels")
    cloud = seedling(_POINTS)
    blind = _rows(subject, replace(cloud, segment=None, instance=None, classes=()))
    expect(np.array_equal(_rows(subject, cloud), blind), "it picks other rows without the labels")


def _rows(subject: Subject, cloud: Cloud, count: int = _COUNT) -> np.ndarray:
    rows = np.asarray(subject.plugin()(cloud, count, np.random.default_rng(0)))
    expect(rows.ndim == 1 and rows.dtype.kind in "iu" and len(rows), f"it gave {rows.shape} values of {rows.dtype}")
    expect(rows.min() >= 0 and rows.max() < len(cloud), f"it gave rows {rows.min()} to {rows.max()} of {len(cloud)}")
    expect(len(np.unique(rows)) == len(rows), "it gave some rows twice")
    return rows
