"""Fits a centre line to a way through the skeleton, and finds where it leaves its parent."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.graph.plant_graph import Axis
from plantcept.graph.skeleton import Skeleton
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, least_squares, powers, unit

_AXIS_POINTS, _STATIONS = 3_000, 200
_ROUNDS = 3
_TAPER = 10.0  # the stiffness of the radius
_STIFFNESS = 0.5  # and that of a thin axis
_BEND = 3.0  # a thick one bends over about so many radii
_STEPS = np.linspace(0, 1, 25)
_OWN = 1.6  # points within so many radii are on the axis
_CLEAR = 1.0  # radii between a side axis and its parent, from which its points are its own
_GLANCE = 0.3  # the sine of the flattest angle at which a line is followed to its parent


def fit_axis(kind: str, skeleton: Skeleton, way: Sequence[int]) -> Axis:
    """The axis through the points of these segments, from the first that lies on it to the last."""
    rows = np.sort(np.concatenate([skeleton.rows[segment] for segment in way]))
    points, line, step = skeleton.points[rows[:_AXIS_POINTS]], skeleton.centres[list(way)], skeleton.step
    if len(way) == 1:
        outwards = unit(line[0] - skeleton.centres[skeleton.parent[way[0]]]) if way[0] else np.eye(3)[2]
        line = line + np.outer([-0.25, 0.25], outwards) * step
    # A fork takes in the foot of its side axis, which would pull the line aside.
    weights = (skeleton.plainness[skeleton.segment[rows]] * skeleton.areas[rows])[:_AXIS_POINTS]
    curve = _evenly(line, step)
    for _ in range(_ROUNDS):
        places, offsets, nearest = curve.project(points)
        distance, count = norms(offsets), len(curve.points)
        totals = np.bincount(nearest, weights, count)
        is_seen, typical = totals > 0, np.median(totals[totals > 0])
        radii = np.bincount(nearest, weights * distance, count) / totals.clip(1e-300)
        radii = _smoothed(radii, np.minimum(totals / typical, 1), _TAPER, order=1)
        is_own = distance <= _OWN * radii[nearest] + 1e-9 * step
        totals = np.bincount(nearest, weights * is_own, count)
        sums = np.column_stack([np.bincount(nearest, weights * is_own * each, count) for each in offsets.T])
        stiffness = _STIFFNESS * (1 + (_BEND * np.median(radii) / step) ** 4)
        centres = curve.points + sums / totals.clip(1e-300)[:, None]
        curve = Curve(_smoothed(centres, np.minimum(totals / typical, 1), stiffness, order=2))
    places = curve.project(points[is_own])[0]
    ends = places.min(), places.max()
    stations = np.linspace(ends[0], max(ends[1], ends[0] + step / 100), max(len(radii), 3))
    is_seen = np.interp(stations, curve.places, is_seen) > 0.25
    return Axis(kind, Curve(curve.at(stations)), np.interp(stations, curve.places, radii), is_seen, rows)


def first_stretch(axis: Axis, parent: Axis, skeleton: Skeleton, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Where a side axis is first clear of its parent, and its direction over this `length` from there."""
    places, offsets, _ = parent.curve.project(axis.curve.points)
    beyond = np.maximum(places - parent.curve.length, 0)
    is_clear = np.hypot(norms(offsets), beyond) > parent.radius(places) + _CLEAR * np.median(axis.radii)
    start = min(axis.curve.places[is_clear.argmax()], axis.curve.length / 2)
    stop = min(start + length, axis.curve.length)
    ends = axis.curve.at(np.array([start, stop]))
    points = skeleton.points[axis.rows[:_AXIS_POINTS]]
    places, offsets, _ = axis.curve.project(points)
    is_own = (places >= start) & (places <= stop) & (norms(offsets) < 2.5 * axis.radius(places))
    if is_own.sum() < 8 or np.ptp(places[is_own]) < (stop - start) / 2:
        return ends[0], unit(ends[1] - ends[0])
    first, heading = least_squares(powers(places[is_own] - start, 1), points[is_own])
    return first, unit(heading)


def junction(parent: Axis, start: np.ndarray, heading: np.ndarray, reach: float) -> tuple[float, np.ndarray]:
    """The place and the point at which a line, followed back from `start`, meets the parent's surface."""
    back = reach * _STEPS
    ray = start - back[:, None] * heading
    places, offsets, _ = parent.curve.project(ray)
    outside = places - places.clip(0, parent.curve.length + reach / 2)
    gaps = np.hypot(norms(offsets), outside) - parent.radius(places)
    # A line that runs beside its parent would meet it anywhere, so each step back must bring it nearer.
    best = int((np.maximum(gaps, 0) + _GLANCE * back).argmin())
    at = np.interp(0, gaps[[best, best - 1]], [best, best - 1]) if best and gaps[best] < 0 < gaps[best - 1] else best
    place = max(float(np.interp(at, np.arange(len(back)), places)), 0.0)
    centre = parent.curve.at(np.array(place))
    return place, centre + unit(offsets[best]) * min(parent.radius(place), norms(offsets[best]))


def from_junction(axis: Axis, position: np.ndarray, start: np.ndarray) -> None:
    """Let the axis begin on its parent."""
    is_kept = axis.curve.places >= axis.curve.project(start[None])[0][0]
    is_kept[-1] = True
    gap = norms(axis.curve.points[is_kept][0] - position)
    axis.is_seen = np.append(gap < 2 * axis.curve.length / len(is_kept), axis.is_seen[is_kept])
    axis.radii = np.append(axis.radii[is_kept][0], axis.radii[is_kept])
    axis.curve = Curve(np.vstack([position, axis.curve.points[is_kept]]))


def prolong(axis: Axis, before: Axis, place: float) -> None:
    """Let the axis begin with another, up to this place."""
    count = int(np.searchsorted(before.curve.places, place))
    axis.radii, axis.is_seen = (
        np.append(before.radii[:count], axis.radii),
        np.append(before.is_seen[:count], axis.is_seen),
    )
    axis.curve = Curve(np.vstack([before.curve.points[:count], axis.curve.points]))


def cut(axis: Axis, place: float) -> None:
    """Let the axis end at this place, which may lie a little beyond its end."""
    stations = np.linspace(0, place, len(axis.radii))
    axis.radii, axis.is_seen = axis.radius(stations), np.interp(stations, axis.curve.places, axis.is_seen) > 0.25
    axis.curve = Curve(axis.curve.at(stations))


def _smoothed(values: np.ndarray, weights: np.ndarray, stiffness: float, order: int) -> np.ndarray:
    """Whittaker's smoother. Where the weights vanish it runs level, or of the second order straight on."""
    differences, weights = np.diff(np.eye(len(weights)), order, axis=0), weights + 1e-6
    return np.linalg.solve(np.diag(weights) + stiffness * differences.T @ differences, (values.T * weights).T)


def _evenly(line: np.ndarray, step: float) -> Curve:
    curve = Curve(line)
    return Curve(curve.at(np.linspace(0, curve.length, int(min(curve.length / step, _STATIONS)) + 3)))
