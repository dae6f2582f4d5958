"""Chooses the grid of 32-bit integers on which a LAS file stores a cloud."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.io.crs import is_in_degrees
from plantcept.io.table import row_slices

_MOST_STEPS = 2_000_000_000  # on either side of the offset
_COARSEST_MILLIMETRES, _COARSEST_DEGREES = 0.1, 1e-9
_FINEST_SHARE = 1e-3  # of the coarsest step: finer ones would only pack worse
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Grid:
    scales: np.ndarray
    offsets: np.ndarray
    tolerance: np.ndarray
    centre: np.ndarray  # a place among the points, in steps
    holds_all: bool  # False: some rows are NaN, or too far from the rest

    @np.errstate(invalid="ignore", over="ignore")
    def place(self, coord: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The integers, what must be added to those that miss the tolerance, and which rows are off the grid."""
        steps = np.rint((coord - self.offsets) / self.scales)
        is_off = ~(np.abs(steps) < 2**31 - 1).all(axis=1)
        steps[is_off] = self.centre
        remainder = coord - (steps * self.scales + self.offsets)
        remainder[np.abs(remainder) <= self.tolerance] = 0
        return steps.astype(np.int32), remainder, is_off


def choose_grid(cloud: Cloud) -> Grid:
    """Steps are powers of ten, so that decimal coordinates stay as they are. No unit is treated as metres."""
    step = _COARSEST_MILLIMETRES / MILLIMETRES_PER_UNIT[cloud.unit or "m"]
    coarsest = np.full(3, 10.0 ** np.floor(np.log10(step).round(9)))  # in feet or inches it is no power of ten
    if is_in_degrees(cloud):
        coarsest[:2] = _COARSEST_DEGREES
    samples, extremes, finite_rows = [np.empty((0, 3))], [], 0
    for rows in row_slices(len(cloud)):
        finite = cloud.coord[rows][np.isfinite(cloud.coord[rows]).all(axis=1)]
        finite_rows += len(finite)
        if len(finite):
            samples.append(finite[:: len(cloud) // _SAMPLE_ROWS + 1].copy())
            extremes += [finite.min(axis=0), finite.max(axis=0)]
    sample = np.concatenate(samples) if finite_rows else np.zeros((1, 3))
    median = np.percentile(sample, 50, axis=0, method="nearest")
    decimals = np.where(coarsest == _COARSEST_DEGREES, 1e3, 1)
    offsets = np.rint(median * decimals) / decimals

    def steps_to_reach(coord: np.ndarray, share: int) -> np.ndarray:
        reach = np.percentile(np.abs(coord - offsets), share, axis=0, method="lower")
        return 10.0 ** np.ceil(np.log10(np.maximum(reach / _MOST_STEPS, coarsest * _FINEST_SHARE)).round(9))

    for_all = steps_to_reach(np.array(extremes) if finite_rows else sample, 100)
    fits = for_all < 2 * coarsest
    # A stray at the origin must not coarsen a plant at UTM coordinates.
    scales = np.where(fits, for_all, np.maximum(coarsest, steps_to_reach(sample, 90)))
    centre = np.rint((median - offsets) / scales)
    return Grid(scales, offsets, coarsest * 0.51, centre, bool(fits.all()) and finite_rows == len(cloud))
