"""A closed surface of revolution, from a sphere to a blunt cone, fitted to the side of it that was seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import principal_axes, unit

_LATITUDE = np.linspace(0, np.pi, 65)
_ROUGH_POINTS, _FINE_POINTS = 200, 1_000
_TAPER = 0.6  # the most; a pear is within it
_TRIALS = 64
_NUDGES = np.vstack([np.zeros(9), 1e-4 * np.eye(9)])
# A shape is nine numbers: its centre, its axis, the logarithms of half its length and width, and its taper.


@dataclass(frozen=True)
class Ovoid:
    centre: np.ndarray
    axis: np.ndarray
    heights: np.ndarray  # along the axis, from pole to pole
    radii: np.ndarray
    scatter: float  # of the points that lie on it
    share: float  # of the points that lie on it
    seen: float  # the share of the surface that has points

    @property
    def volume(self) -> float:
        return float(np.pi * np.trapezoid(self.radii**2, self.heights))

    @property
    def area(self) -> float:
        slant = np.hypot(np.diff(self.radii), np.diff(self.heights))
        return float(np.pi * (self.radii[1:] + self.radii[:-1]) @ slant)


def fit_ovoid(points: np.ndarray) -> Ovoid:
    """Points must be in random order. Up to half of them may be something else, such as a calyx."""
    origin, size = points.mean(axis=0), np.sqrt(points.var(axis=0).sum())
    points = (points[:_FINE_POINTS] - origin) / size
    rough = points[:_ROUGH_POINTS]
    shapes = _refined(_first_guesses(rough), rough, 12, 2.2)
    misses = np.abs(_distances(shapes, rough))
    tolerance = 2.5 * np.quantile(misses, 0.5, axis=1).min() + 1e-3
    best = (np.minimum(misses / tolerance, 1) ** 2).mean(axis=1) + 0.01 * (shapes[:, 6] + 2 * shapes[:, 7])
    shape = _refined(shapes[[best.argmin()]], points, 6, 1.45)[0]

    misses = np.abs(_distances(shape, points))
    on = misses < 4 * np.quantile(misses, 0.4) + 0.02
    heights, axis = -np.cos(_LATITUDE), unit(shape[3:6])
    radii = np.exp(shape[7]) * np.sin(_LATITUDE) * (1 - _TAPER * np.tanh(shape[8]) * heights)
    outwards = unit((_distances(shape - _NUDGES[1:4], points[on]) - _distances(shape, points[on])).T)
    seen = 1 - norms(outwards.mean(axis=0))  # exact for an evenly seen cap of a sphere
    scatter = np.sqrt((misses[on] ** 2).mean())
    return Ovoid(
        origin + size * shape[:3],
        axis,
        size * np.exp(shape[6]) * heights,
        size * radii,
        size * scatter,
        on.mean(),
        seen,
    )


def _first_guesses(points: np.ndarray) -> np.ndarray:
    """The sphere through four points that most others are near, on several axes, and the points' own spheroid."""
    corners = points[np.random.default_rng(0).integers(len(points), size=(_TRIALS, 4))]
    matrices = np.concatenate([2 * corners, np.ones((_TRIALS, 4, 1))], axis=2) + 1e-9 * np.eye(4)
    centres = np.linalg.solve(matrices, (corners**2).sum(axis=2, keepdims=True))[:, :3, 0]
    radii = norms(corners[:, 0] - centres) + 1e-9
    misses = np.abs(norms(points - centres[:, None]) - radii[:, None])
    best = (np.quantile(misses, 0.5, axis=1) + 0.03 * radii + (radii > 2.5)).argmin()
    centre, radius = centres[best], np.log(min(radii[best], 2.5))

    axes = principal_axes(points)
    stray = unit((misses[best] ** 2) @ (points - centre))  # towards the calyx, if there is one
    spread = np.log((points @ axes.T).std(axis=0) * np.sqrt(3) + 1e-3)
    guesses = [[*centre, *-stray, radius, radius, 0.6], [*centre, *stray, radius, radius, 0.0]]
    guesses += [[*centre, *axis, radius, radius, 0.0] for axis in axes]
    return np.array([*guesses, [0, 0, 0, *axes[0], *spread[:2], 0.0]])


def _refined(shapes: np.ndarray, points: np.ndarray, rounds: int, inwards: float) -> np.ndarray:
    """Damped Gauss-Newton steps for several shapes at once, which heed far points less and less.

    A calyx lies outside a fruit and nothing inside it, so points inside are heeded `inwards` times as far.
    """
    for _ in range(rounds):
        distances = _distances(shapes[:, None] + _NUDGES, points)
        misses, slopes = distances[:, 0], (distances[:, 1:] - distances[:, :1]) / 1e-4
        scale = 3.5 * np.sort(np.abs(misses), axis=1)[:, [int(0.4 * len(points))]] + 1e-3
        scale = scale * np.where(misses > 0, 1 / inwards, inwards)
        weighted = slopes / (1 + (misses / scale) ** 2)[:, None] ** 2
        normal = weighted @ slopes.transpose(0, 2, 1) + 3e-4 * len(points) * np.eye(9)
        shapes = shapes - np.linalg.solve(normal, weighted @ misses[..., None])[..., 0].clip(-0.3, 0.3)
        shapes[:, 3:6] = unit(shapes[:, 3:6])
    return shapes


def _distances(shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far outside each shape each point is, to first order."""
    centre, axis = shapes[..., :3], unit(shapes[..., 3:6])
    length, width, taper = np.exp(shapes[..., [6]]), np.exp(shapes[..., [7]]), _TAPER * np.tanh(shapes[..., [8]])
    height = axis @ points.T - (axis * centre).sum(axis=-1, keepdims=True)
    squared = (points**2).sum(axis=1) - 2 * centre @ points.T + (centre**2).sum(axis=-1, keepdims=True)
    z = height / length
    swell = 1 - taper * z.clip(-1, 1)
    radial = np.maximum(squared - height**2, 0) / (width * swell) ** 2
    level = np.sqrt(radial + z * z)
    slope = np.sqrt(radial / (width * swell) ** 2 + ((z + radial * taper / swell) / length) ** 2 + 1e-12)
    return (level - 1) * level / slope
