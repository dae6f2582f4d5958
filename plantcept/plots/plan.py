"""Plans the splitting of a field from a patch in its middle, so that all its tiles share one scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.ops.cells import cells_of, voxel_means
from plantcept.ops.runtime.blas import on_one_blas_thread
from plantcept.plots.evidence import Evidence
from plantcept.plots.field import Field
from plantcept.plots.geometric import Vegetation, coarse_edge
from plantcept.plots.lengths import Lengths, measure_lengths
from plantcept.plots.stand import Stand

_PATCH_CELLS = 48  # squares of one plant's height that have plants in them
_FEWEST_POINTS, _PATCH_POINTS = 200, 1_000_000


@dataclass(frozen=True)
class PlotPlan:
    lengths: Lengths
    patch: np.ndarray  # upright points
    is_whole: bool  # the patch is a sample of all the field
    stand: Stand  # the plants of the patch
    evidence: Evidence
    reach: float  # from the stem base of a large plant to the tips of its leaves, seen from above


def plan_plot(field: Field) -> PlotPlan | None:
    """None if no plant stands in the field."""
    patch, share = field.sample, len(field.sample) / field.count
    if len(patch) < _FEWEST_POINTS or not np.ptp(patch, axis=0).all():
        return None
    lengths = measure_lengths(patch, share)
    if (corners := _patch(patch, lengths)) is not None:
        window = field.within(*corners, _PATCH_POINTS)
        patch, share = window.upright, window.share
        lengths = measure_lengths(patch, share) if len(patch) >= _FEWEST_POINTS else lengths
    vegetation = Vegetation.of(patch, thinned := lengths.thinned(share), coarse_edge(thinned))
    if vegetation is None or (stand := vegetation.stand()) is None:
        return None
    reach = max(float(np.quantile(stand.reaches, 0.9)), 0.25 * lengths.height)
    return PlotPlan(lengths, patch, corners is None, stand, Evidence.of(stand, lengths), reach)


@on_one_blas_thread
def notice_plot(field: Field) -> PlotPlan | None:
    """The plan of a scan that is beyond doubt one of several plants, and None for any other."""
    plan = plan_plot(field)
    return plan if plan and (plan.evidence.is_plot or field.has_plant_ids) else None


def _patch(sample: np.ndarray, lengths: Lengths) -> tuple[np.ndarray, np.ndarray] | None:
    """The corners of a part with a few dozen plants, or None if there are no more in all."""
    raised = sample.compress(lengths.terrain(sample).above(sample) > 0.3 * lengths.height, axis=0)[:, :2]
    if len(raised) == 0 or cells_of(raised, lengths.height).max() < _PATCH_CELLS:
        return None
    cells = voxel_means(raised, lengths.height)[0]
    centre = cells[np.abs(cells - np.median(raised, axis=0)).max(axis=1).argmin()]
    half = np.sort(np.abs(cells - centre).max(axis=1))[_PATCH_CELLS] + lengths.height / 2
    return centre - half, centre + half
