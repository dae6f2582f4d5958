"""Finds the blade inside the thick, closed skin that a phone scanner puts round it.

Such a skin stands off the blade by a small depth all round, and spans the trough of a folded one. It has necks where
the margins were lost, and is fused with whatever it touches.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plantcept.shapes.curve import local_planes, powers, spanning
from plantcept.shapes.sheet import Sheet
from plantcept.traits.blades.margins import SLENDER, slices, taut
from plantcept.traits.blades.widths import Profile

_POINTS, _NEIGHBOURS = 500, 8
_SLICE_POINTS = 20
_ROUNDED = 0.4  # how far a section's points typically are from its middle, as a share of its thickness
_THINNEST = 0.1  # the quantile of a plant's sections that is taken to be flat
_LONGER = 1.2  # how many times as long as another a blade must be to show how wide that one can be


class Skin(NamedTuple):
    """What a plant's leaves show together."""

    thickness: float  # where it is thinnest, which is also what it adds to a blade's width
    tapers: list[tuple[np.ndarray, np.ndarray]]  # of each blade: distances from its tip, and its width up to there
    is_grass: bool

    @classmethod
    def around(cls, sheets: Sequence[Sheet]) -> Skin:
        """From the rigid sheets through a plant's blades."""
        thickness = np.quantile(np.concatenate([_thicknesses(sheet) for sheet in sheets]), _THINNEST)
        tapers = [_taper(sheet.chart) for sheet in sheets]
        length, width = max((distances[-1], widths[-1]) for distances, widths in tapers)
        return cls(float(thickness), tapers, bool(length > SLENDER * width))

    def peeled(self, profile: Profile, sheet: Sheet) -> Profile:
        """The profile of the blade, from that of its skin."""
        whole, from_tip = profile.whole, profile.places[-1] - profile.places
        if self.is_grass:
            # A young leaf's skin takes in the whorl, but the leaf is no blunter than its elders.
            elders = [np.interp(from_tip, *taper) for taper in self.tapers if taper[0][-1] > _LONGER * from_tip[0]]
            whole = np.minimum(taut(profile.seen), np.median(elders, axis=0) if elders else np.inf)
        whole = np.maximum(whole - self.thickness, 0.3 * whole)
        trough = max(np.median(np.abs(sheet.height)) / _ROUNDED - self.thickness, 0)
        whole = whole * np.hypot(1, min(2 * trough * whole.sum() / (whole @ whole), 1))
        return Profile(profile.places, profile.seen, whole, whole.max())


def is_skin(points: np.ndarray, reach: np.ndarray, sheet: Sheet) -> bool:
    """Whether the points are a thin skin round a thick body, and no sheet."""
    u, v = sheet.chart.T
    outer = u > np.median(u)  # a thin leaf may be rolled at its base, but a skin is thick to the tip
    if np.median(np.abs(sheet.height[outer])) < 0.24 * v[outer].std():
        return False
    # Too few points to be smooth can still be hollow: the median size of normal noise is 0.67 of its deviation.
    if np.median(reach) > 0.8 * v.std() and np.median(np.abs(sheet.height)) < 0.72 * sheet.height.std():
        return False
    normals, spread = local_planes(points, _POINTS, _NEIGHBOURS)
    # A skin is smooth, as noise is not, and it turns round the margins, as two parallel faces do not.
    facing = np.abs((normals * sheet.normal[: len(normals)]).sum(axis=1))
    return bool(np.median(spread[:, 0] / spread[:, 1]) < 0.52 and facing.mean() < 0.9)


def _thicknesses(sheet: Sheet) -> np.ndarray:
    """Of each slice, about its own curved middle."""
    order, starts, counts = slices(sheet.chart[:, 0], _SLICE_POINTS)
    heights, (u, v) = sheet.height[order], (spanning(each[order]) for each in sheet.chart.T)
    u -= u[starts].repeat(counts)
    basis = np.column_stack([powers(v, 2), u, heights])
    sums = np.add.reduceat(basis[:, :, None] * basis[:, None], starts)[counts >= 8]
    fit = np.linalg.solve(sums[:, :4, :4] + 1e-9 * np.eye(4), sums[:, :4, 4:])[..., 0]
    misfit = (sums[:, 4, 4] - (fit * sums[:, :4, 4]).sum(axis=1)).clip(0) / (counts[counts >= 8] - 4)
    return np.sqrt(misfit if len(misfit) else [sheet.roughness**2]) / _ROUNDED


def _taper(chart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order, starts, counts = slices(-chart[:, 0], 2 * _SLICE_POINTS)
    u, v = chart[order].T
    widths = taut(np.maximum.reduceat(v, starts) - np.minimum.reduceat(v, starts))
    return u[0] - np.add.reduceat(u, starts) / counts, np.maximum.accumulate(widths)
