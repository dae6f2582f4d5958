"""The midrib, width and area of a blade."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.traits.blades.charts import LONG, first_chart, planar_chart, rolled_chart
from plantcept.traits.blades.grain import noise_of
from plantcept.traits.blades.leaflets import three_leaflets
from plantcept.traits.records import flags
from plantcept.traits.shapes.curve import Curve, least_squares, powers, spanning
from plantcept.traits.shapes.edges import far_end
from plantcept.traits.shapes.outline import region_area
from plantcept.traits.shapes.sheet import Sheet
from plantcept.traits.specimen import Organ

_FEWEST_POINTS = 12
_SPARSE = 60
_DISC = 2.5  # the radius of the disc that traces the outline, in reaches
_STATIONS = np.linspace(0, 1, 41)


@dataclass(frozen=True)
class Blade:
    """A leaf's fitted shape. Of a leaf with three leaflets, all but `area` is the middle leaflet's."""

    midrib: Curve  # from base to tip
    section: Curve  # from margin to margin along the surface, where the blade is widest
    width: float
    area: float
    points: np.ndarray  # those that lie on the blade
    flag: str = ""
    leaflets: int = 1

    @property
    def chord(self) -> np.ndarray:
        return self.midrib.points[-1] - self.midrib.points[0]

    @property
    def midrib_flag(self) -> str:
        """The caution for whatever is read from the midrib or the section."""
        return flags(self.flag, "of the middle one of three leaflets or lobes" if self.leaflets > 1 else "")


class _Draft(NamedTuple):
    points: np.ndarray
    reach: np.ndarray
    sheet: Sheet
    spine: Curve


class _Grain(NamedTuple):
    noise: float
    roughness: float  # how far points typically are from the middle of an open blade


def blade_of(leaf: Organ) -> Blade:
    """Use as `leaf.fit(blade_of)`."""
    drafts = leaf.fit(_drafts)
    grain = leaf.plant.whole.fit(_grain)
    middle, *sides = (_measured(draft, grain) for draft in drafts)
    return replace(middle, area=middle.area + sum(side.area for side in sides), leaflets=len(drafts))


def _drafts(leaf: Organ) -> list[_Draft]:
    leaf.require(_FEWEST_POINTS)
    spread = np.linalg.eigvalsh(np.cov(leaf.points.T))
    if spread[1] < 1e-6 * spread[2]:
        raise PlantceptError("the points lie on a line")
    if not (split := three_leaflets(leaf)):
        chart, spine = first_chart(leaf.points, leaf.plant)
        return [_Draft(leaf.points, leaf.reach, Sheet(leaf.points, chart), spine)]
    drafts = []
    for rows in split[1]:
        points = leaf.points[rows]
        chart, spine = planar_chart(points, split[0], points.mean(axis=0))
        drafts.append(_Draft(points, leaf.reach[rows], Sheet(points, chart), spine))
    return drafts


def _grain(plant: Organ) -> _Grain:
    sheets = []
    for leaf in plant.plant.organs("leaf"):
        with suppress(Exception):  # that leaf's own traits report it
            sheets.append(leaf.fit(_drafts)[0].sheet)
    widest = sorted(sheets, key=lambda sheet: -sheet.chart[:, 1].std())[: min(len(sheets) // 2 + 1, 8)]
    return _Grain(noise_of(widest), float(np.median([sheet.roughness for sheet in widest])))


def _measured(draft: _Draft, grain: _Grain) -> Blade:
    points, reach, sheet, spine = draft
    roughness, flag = min(grain.roughness, sheet.roughness), ""
    if sheet.roughness > max(1.15 * grain.roughness, 0.03 * np.ptp(sheet.chart[:, 1])) and len(points) > _SPARSE:
        rolled = Sheet(points, rolled_chart(points, spine), 0.5 * roughness, rounds=4)
        if rolled.roughness < 0.8 * sheet.roughness:
            sheet = rolled
    on = np.abs(sheet.height) < 4 * sheet.roughness + 0.04 * np.ptp(sheet.chart[:, 1])
    points, reach, chart = points[on], reach[on], sheet.chart[on]

    # Fit again with the midrib as the line v = 0, where the surface may crease, and with rows square to it.
    middle, aside = _middle(chart)
    along = Curve(sheet.lift(middle)).project(points)[0]
    sheet = Sheet(points, np.column_stack([along, aside]), roughness)
    middle, v = _middle(sheet.chart)
    u = sheet.chart[:, 0]

    radius = _DISC * np.maximum(reach, np.median(reach))
    flat_area, rim = region_area(sheet.chart, radius, grain.noise)
    area = flat_area / (1 / sheet.stretch.clip(0.5, 2)).mean()

    # The lobes of a heart-shaped blade reach back beyond the end of its midrib.
    off_midrib = np.maximum(np.abs(v) - 0.15 * np.ptp(v), 0)
    base, tip = -far_end(-u - off_midrib, grain.noise, 1.4), far_end(u - off_midrib, grain.noise, 1.7)
    midrib = Curve(
        sheet.lift(Curve(middle).at(np.interp([base, tip], *_extended(middle)) @ [1 - _STATIONS, _STATIONS]))
    )

    widest = _widest(u[rim], v[rim])
    near = np.argsort(np.abs(u - widest))[: max(len(u) // 5, min(len(u), 30))]
    right, left = -far_end(-v[near], grain.noise, 1.25), far_end(v[near], grain.noise, 1.25)
    across = np.interp(widest, *middle.T) + right + (left - right) * _STATIONS[::2]
    section = Curve(sheet.lift(np.column_stack([np.full(len(across), widest), across])))
    return Blade(midrib, section, left - right, area, points, flag)


def _extended(middle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    line = Curve(middle)
    places = np.concatenate([[-line.length], line.places, [2 * line.length]])
    return line.at(places)[:, 0], places


def _middle(chart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smooth line on the chart that is halfway between the margins, and each point's v from it."""
    order = np.argsort(chart[:, 0])
    place, v = spanning(chart[:, 0]), chart[order, 1]
    starts = np.unique(np.searchsorted(place[order], np.linspace(-1, 1, min(max(len(v) // 25, 4), 24) + 1)[:-1]))
    counts = np.diff(starts, append=len(v))
    left, right = np.maximum.reduceat(v, starts), np.minimum.reduceat(v, starts)
    slenderness = np.ptp(chart[:, 0]) / np.ptp(v)
    degree = int(min(max(slenderness / LONG + 1.2, 1), 6, len(starts) - 2))
    weight = np.minimum(counts / (left - right + 0.2 * np.ptp(v)), 1e300) ** 0.5
    weight /= weight.mean()
    basis = powers(np.add.reduceat(place[order], starts) / counts, degree)
    coefficients = least_squares(basis * weight[:, None], (left + right) / 2 * weight)
    u = chart[order[0], 0] + np.ptp(chart[:, 0]) * _STATIONS
    middle = np.column_stack([u, powers(2 * _STATIONS - 1, degree) @ coefficients])
    return middle, chart[:, 1] - powers(place, degree) @ coefficients


def _widest(u: np.ndarray, v: np.ndarray) -> float:
    """Where along a closed outline it is widest."""
    stations = (u.min() + np.ptp(u) * _STATIONS[1:-1])[:, None]
    next_u, next_v = np.roll(u, -1), np.roll(v, -1)
    crossed = (u <= stations) != (next_u <= stations)
    crossings = v + (stations - u) * (next_v - v) / np.where(next_u == u, 1, next_u - u)
    widths = crossings.max(axis=1, where=crossed, initial=-np.inf) - crossings.min(
        axis=1, where=crossed, initial=np.inf
    )
    return float(stations[np.convolve(widths, [1, 2, 1], "same").argmax(), 0])
