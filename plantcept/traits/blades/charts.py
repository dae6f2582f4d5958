"""First guesses at where a blade's points lie along (u, from base to tip) and across (v) it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, least_squares, principal_axes, unit
from plantcept.shapes.routes import SampleGraph
from plantcept.traits.blades.margins import SLENDER

if TYPE_CHECKING:
    from plantcept.traits.specimen import Specimen

_LONG = 2.0  # the ratio of length to width above which shape alone tells which way the midrib runs

_SAMPLE, _NODES = 500, 48
_TOUCHING = 0.04  # a gap between blade and stalk, as a share of the blade's length
_TURNS = np.exp(2j * np.pi * np.arange(72) / 72)


def first_chart(points: np.ndarray, plant: Specimen, is_broad: bool = False) -> np.ndarray:
    """The chart of an open blade, which may be known to be broad however little of it shows."""
    sample = points[:_SAMPLE]
    graph = SampleGraph(sample, _NODES)
    places, offsets, _ = (spine := Curve.through(sample, graph.lengthwise(), 3)).project(sample)
    slenderness = spine.length / (4 * np.sqrt((offsets**2).sum(axis=1).mean()) + 1e-300)
    if is_broad or slenderness < _LONG or _skirts_a_gap(spine, offsets):
        return _broad_chart(points, graph.nodes, plant)
    for _ in range(2):
        spine = Curve.spline(sample, places, min(slenderness, 8), min(slenderness, 3))
        places = spine.project(sample)[0]
    if _starts_at_tip(spine, plant):
        spine = Curve(spine.points[::-1])
    places, offsets, nearest = spine.project(points)
    sideways = _widest_directions(spine, offsets[:_SAMPLE], nearest[:_SAMPLE])
    return np.column_stack([places, np.einsum("nk,nk->n", offsets, sideways[nearest])])


def rolled_across(points: np.ndarray, spine: Curve, rolled: np.ndarray) -> np.ndarray:
    """v for a blade whose rows `rolled` are rolled or folded shut: from the keel up each side to the opening."""
    places, offsets, nearest = spine.project(points)
    first = unit(np.cross(spine.tangents, np.linalg.eigh(spine.tangents.T @ spine.tangents)[1][:, 0]))
    second = np.cross(spine.tangents, first)
    section = (offsets * (first + 1j * second)[nearest]).sum(axis=1)
    bearings = np.exp(1j * np.angle(section[rolled[:: len(rolled) // _SAMPLE + 1]]))
    crowding = np.exp(8 * np.outer(_TURNS.conj(), bearings).real).sum(axis=1)
    section = section / _TURNS[crowding.argmin()]
    stations = np.array_split(np.argsort(places), min(max(len(points) // 60, 2), 12))
    keel = [np.quantile(section.real[rows], 0.05) for rows in stations]
    section = section - np.interp(places, [places[rows].mean() for rows in stations], keel)
    return np.sign(section.imag) * np.abs(section)


def planar_chart(points: np.ndarray, base: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """The chart of a broad blade whose midrib runs from `base` `towards` another point."""
    normal = principal_axes(points)[2]
    along = unit(towards - base - normal * (normal @ (towards - base)))
    return (points - base) @ np.array([along, np.cross(normal, along)]).T


def _skirts_a_gap(spine: Curve, offsets: np.ndarray) -> bool:
    """Whether the line through a short blade bends within the blade's plane, which a midrib hardly does."""
    chord = spine.points[-1] - spine.points[0]
    variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    sag, spread = abs((spine.points.mean(axis=0) - spine.points[0] - chord / 2) @ axes[:, 2]), np.sqrt(variances[2])
    is_open = variances[1] < variances[2] / 2 and norms(chord) > 0.6 * spine.length
    return bool(is_open and 0.25 < sag / spread < 3 and spine.length < SLENDER * 4.7 * spread)


def _broad_chart(points: np.ndarray, nodes: np.ndarray, plant: Specimen) -> np.ndarray:
    """The base is the place on the margin that touches a stalk, and about which the blade is symmetric."""
    axes, sample = principal_axes(nodes), points[:_SAMPLE]
    plane = axes[0] + 1j * axes[1]
    # The hull stands for the blade, since a gap changes it little.
    middle, squared, spread = _hull_moments((sample - nodes.mean(axis=0)) @ plane)
    centre = nodes.mean(axis=0) + middle.real * axes[0] + middle.imag * axes[1]
    flat = (sample - centre) @ plane
    turned = np.outer(_TURNS.conj(), flat)
    margin = sample[(turned.real - 2 * np.abs(turned.imag)).argmax(axis=1)]
    size = 2 * np.abs(flat).max()

    x, y, heights = ((nodes - centre) @ axes.T / spread).T
    shape = least_squares(np.column_stack([x * x - y * y, 2 * x * y, x * x + y * y, x, y, np.ones(len(x))]), heights)
    moments = np.array([squared / spread**2, 2 * (shape[0] + 1j * shape[1])])
    lopsidedness = (np.outer(_TURNS.conj() ** 2, moments).imag ** 2).sum(axis=1)
    cost = (
        _cost_as_base(margin, unit(margin - centre), size, plant)
        + np.sqrt(lopsidedness) / 0.15
        - 2 * (_TURNS.conj() ** 2 * moments[0]).real
    )
    near = (_TURNS / _TURNS[cost.argmin()]).real > 0.85
    weights = np.exp(-4 * (cost - cost.min())) * near
    return planar_chart(points, weights @ margin / weights.sum(), centre)


def _hull_moments(flat: np.ndarray) -> tuple[complex, complex, float]:
    """The centre of the hull of places in the complex plane, their mean square about it, and their typical distance."""
    first = flat[np.outer(_TURNS[::2].conj(), flat).real.argmax(axis=1)]
    second = np.roll(first, -1)
    shares = (first.conj() * second).imag
    shares /= shares.sum()
    centre = shares @ (first + second) / 3
    squared = shares @ (first**2 + first * second + second**2) / 6 - centre**2
    spread = shares @ (np.abs(first) ** 2 + (first.conj() * second).real + np.abs(second) ** 2) / 6 - abs(centre) ** 2
    return centre, squared, float(np.sqrt(spread))


def _starts_at_tip(spine: Curve, plant: Specimen) -> bool:
    ends, outwards = spine.points[[0, -1]], spine.tangents[[0, -1]] * [[-1], [1]]
    cost = _cost_as_base(ends, outwards, spine.length, plant)
    if plant.gap_to_stalks(ends).max() < 0.2 * spine.length:
        # Both ends touch a stalk. The leaf's own runs on in line with it, and the other only passes by.
        for end, (point, direction) in enumerate(zip(ends, outwards, strict=True)):
            near = plant.stalk_near(point, 60) - point
            near = near[norms(near) <= max(0.25 * spine.length, norms(near[0]))]
            cost[end] += 4 * (1 - (unit(near) @ direction).mean())
    return bool(cost.argmin())


def _cost_as_base(ends: np.ndarray, outwards: np.ndarray, length: float, plant: Specimen) -> np.ndarray:
    """A base runs on into a stalk. If that settles nothing, it is the end that is nearer to the plant's middle."""
    gaps = plant.gap_to_stalks(np.vstack([ends, ends + 0.06 * length * outwards])).reshape(2, -1).mean(axis=0)
    inwards = norms((ends - plant.foot) * [1, 1, 0.4]) / length
    return np.minimum(gaps / (_TOUCHING * length), 6) + inwards


def _widest_directions(spine: Curve, offsets: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """At each of the spine's points, the direction from one margin to the other. It follows any twist."""
    stations = np.arange(len(spine.points))
    weights = 1 / (1 + ((stations[:, None] - stations) / 4) ** 4)
    scatter = weights[:, nearest] @ (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)
    widest = np.linalg.eigh(scatter.reshape(-1, 3, 3))[1][..., 2]
    widest[1:] *= np.where((widest[1:] * widest[:-1]).sum(axis=1) < 0, -1, 1).cumprod()[:, None]
    return unit(widest - spine.tangents * (widest * spine.tangents).sum(axis=1, keepdims=True))
