"""A first surface through each blade, and what the plant's blades together say about the scanner."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.traits.blades.charts import first_chart, planar_chart, rolled_across
from plantcept.traits.blades.heights import is_skin, noise_of
from plantcept.traits.blades.leaflets import Fan, fan_of, leaflet_rows
from plantcept.traits.blades.margins import slices
from plantcept.traits.shapes.curve import Curve
from plantcept.traits.shapes.edges import Sampling
from plantcept.traits.shapes.sheet import Sheet
from plantcept.traits.specimen import Organ

_SKIN = Sampling(noise=0.0, randomness=0.3)  # a skin turns at the margin, so its points crowd there
_FEWEST_POINTS = 12
_FEWEST_ROLLED = 40


class Draft(NamedTuple):
    points: np.ndarray
    reach: np.ndarray  # from each point to its sixth nearest
    chart: np.ndarray  # the first guess
    sheet: Sheet
    base: np.ndarray | None = None  # where it is known, since other leaflets hide the blade's own end


class Grain(NamedTuple):
    sampling: Sampling
    roughness: float  # how far points typically are from the middle of an open blade
    skin: bool = False  # its leaves are closed bodies


def drafts_of(leaf: Organ) -> list[Draft]:
    """One draft, or one for each of three leaflets with the middle one first."""
    leaf.require(_FEWEST_POINTS)
    spread = np.linalg.eigvalsh(np.cov(leaf.points.T))
    if spread[1] < 1e-6 * spread[2]:
        raise PlantceptError("the points lie on a line")
    fan = leaf.fit(fan_of)
    if fan and (fan.is_clear or leaf.plant.whole.fit(is_trifoliate)):
        return _leaflet_drafts(leaf, fan)
    chart = first_chart(leaf.points, leaf.plant)
    return [Draft(leaf.points, leaf.spacing[:, 1], chart, Sheet(leaf.points, chart))]


def grain_of(whole: Organ) -> Grain:
    """Judged from the widest leaves, which are the least likely to be rolled."""
    drafts, closeness = [], []
    for leaf in whole.plant.organs("leaf"):
        with suppress(Exception):  # that leaf's own traits report it
            drafts.append(leaf.fit(drafts_of)[0])
            closeness.append(leaf.closeness)
    widest = sorted(drafts, key=lambda draft: -draft.sheet.chart[:, 1].std())[: min(len(drafts) // 2 + 1, 8)]
    sheets = [draft.sheet for draft in widest]
    roughness = float(np.median([sheet.roughness for sheet in sheets]))
    if 2 * sum(is_skin(draft.points, draft.sheet) for draft in widest) > len(widest):
        return Grain(_SKIN, roughness, skin=True)
    return Grain(Sampling.judged(noise_of(sheets), float(np.median(closeness))), roughness)


def unrolled(draft: Draft, grain: Grain) -> Sheet:
    """The draft's sheet, or a better one if some of the blade is rolled up and the draft cuts straight through it."""
    sheet = draft.sheet
    if grain.skin:  # a sheet that could bend might follow the skin round, and not cut through it
        return Sheet(draft.points, draft.chart, sheet.roughness, rigid=True)
    u, v = sheet.chart.T
    order, starts, counts = slices(u, 40)
    roughness = np.sqrt(np.add.reduceat(sheet.height[order] ** 2, starts) / counts)
    widths = np.maximum.reduceat(v[order], starts) - np.minimum.reduceat(v[order], starts)
    rough = (roughness > 1.3 * grain.roughness) & (roughness > 0.05 * widths)
    rows = order[np.repeat(rough, counts)]
    if len(rows) < max(_FEWEST_ROLLED, len(u) / 10):
        return sheet
    spine = Curve.through(draft.points, draft.chart[:, 0], int(np.clip(np.ptp(u) / np.ptp(v), 2, 6)))
    across = rolled_across(draft.points, spine, rows)
    chart = sheet.chart.copy()
    chosen = order if len(rows) > len(u) / 2 else rows
    chart[chosen, 1] = across[chosen] * (1 if across @ v > 0 else -1)
    rolled = Sheet(draft.points, chart, min(grain.roughness, sheet.roughness), rounds=4)
    return rolled if np.abs(rolled.height[rows]).mean() < 0.85 * np.abs(sheet.height[rows]).mean() else sheet


def is_trifoliate(whole: Organ) -> bool:
    """Whether most of a plant's leaves seem to have three leaflets."""
    leaves = whole.plant.organs("leaf")
    return 2 * sum(leaf.fit(fan_of) is not None for leaf in leaves) > len(leaves)


def _leaflet_drafts(leaf: Organ, fan: Fan) -> list[Draft]:
    drafts = []
    for rows in leaflet_rows(leaf.points, fan):
        points = leaf.points[rows]
        chart = planar_chart(points, fan.hub, points.mean(axis=0))
        drafts.append(Draft(points, leaf.spacing[rows, 1], chart, Sheet(points, chart), fan.hub))
    return drafts
