"""Fits a centre line to a way through the skeleton, and finds where it leaves its parent."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from plantcept.graph.plant_graph import Axis
from plantcept.graph.skeleton import Skeleton
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, principal_axes, unit

_AXIS_POINTS = 3_000
_STEPS = np.linspace(0, 1, 25)
_OWN = 1.6  # points within so many radii are on the axis
_CLEAR = 1.0  # radii between a side axis and its parent, from which its points are its own
_ARM = 3.0  # the stretch that shows how a side axis sets out, in steps
_GLANCE = 0.3  # the sine of the flattest angle at which a line is followed to its parent


def fit_axis(kind: str, skeleton: Skeleton, way: Sequence[int], stalks: np.ndarray, rows: np.ndarray) -> Axis:
    """The axis through the stalk points `rows`, from the first that belongs to it to the last."""
    points, line, step = stalks[rows[:_AXIS_POINTS]], skeleton.centres[list(way)], skeleton.step
    if len(way) == 1:
        outwards = unit(line[0] - skeleton.centres[skeleton.parent[way[0]]]) if way[0] else np.eye(3)[2]
        line = line + np.outer([-0.25, 0.25], outwards) * step
    curve = _evenly(_smoothed(line), step)
    for _ in range(2):
        # A fork's segment takes in the foot of its side axis, which pulls its centre aside.
        places, offsets, nearest = curve.project(points)
        distance = norms(offsets)
        counts = np.bincount(nearest, minlength=len(curve.points))
        is_seen = counts > 0
        radii = median_filter(
            np.bincount(nearest, distance)[np.flatnonzero(is_seen)] / counts[is_seen], 7, mode="mirror"
        )
        radii = np.interp(curve.places, curve.places[is_seen], radii)
        is_own = distance <= _OWN * radii[nearest] + 1e-9 * step
        sums = np.column_stack([np.bincount(nearest[is_own], each, len(radii)) for each in offsets[is_own].T])
        shifts = sums / np.maximum(np.bincount(nearest[is_own], minlength=len(radii)), 3)[:, None]
        ends = places[is_own].min(), places[is_own].max()
        before, curve = curve, Curve(_smoothed(curve.points + shifts))
    stations = np.linspace(ends[0], max(ends[1], ends[0] + step / 100), max(len(radii), 3))
    return Axis(
        kind,
        Curve(curve.at(stations * curve.length / before.length)),
        np.interp(stations, before.places, radii),
        np.interp(stations, before.places, is_seen) > 0.25,
        rows,
    )


def first_stretch(axis: Axis, parent: Axis, stalks: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Where a side axis is first clear of its parent, and the way in which it sets out from there."""
    places, offsets, _ = parent.curve.project(axis.curve.points)
    beyond = np.maximum(places - parent.curve.length, 0)
    is_clear = np.hypot(norms(offsets), beyond) > parent.radius(places) + _CLEAR * np.median(axis.radii)
    start = min(axis.curve.places[is_clear.argmax()], axis.curve.length / 2)
    stop = min(start + _ARM * step, axis.curve.length)
    ends = axis.curve.at(np.array([start, stop]))
    points = stalks[axis.rows[:_AXIS_POINTS]]
    places, offsets, _ = axis.curve.project(points)
    own = points[(places >= start) & (places <= stop) & (norms(offsets) < 2.5 * axis.radius(places))]
    if len(own) < 8 or stop - start < 6 * np.median(axis.radii):
        return ends[0], unit(ends[1] - ends[0])
    heading = principal_axes(own)[0]
    heading *= np.sign(heading @ (ends[1] - ends[0]))
    return own.mean(axis=0) + heading * ((ends[0] - own.mean(axis=0)) @ heading), heading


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


def cut(axis: Axis, place: float) -> None:
    """Let the axis end at this place, which may lie a little beyond its end."""
    stations = np.linspace(0, place, len(axis.radii))
    axis.radii, axis.is_seen = axis.radius(stations), np.interp(stations, axis.curve.places, axis.is_seen) > 0.25
    axis.curve = Curve(axis.curve.at(stations))


def _smoothed(line: np.ndarray) -> np.ndarray:
    return np.vstack([line[:1], (line[:-2] + 2 * line[1:-1] + line[2:]) / 4, line[-1:]])


def _evenly(line: np.ndarray, step: float) -> Curve:
    curve = Curve(line)
    return Curve(curve.at(np.linspace(0, curve.length, int(min(curve.length / step, 1_000)) + 2)))
