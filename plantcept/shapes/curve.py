"""Lines through points."""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dpbsv

from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree

_SAMPLES = np.linspace(-1, 1, 49)
_BEND = np.diff(np.eye(len(_SAMPLES)), 2, axis=0)
_BENDING = np.array([(_BEND * np.roll(_BEND, -lag, axis=1)).T for lag in range(3)])  # each bend's part of the band
_RING = np.column_stack([np.cos(np.linspace(0, 2 * np.pi, 25)), np.sin(np.linspace(0, 2 * np.pi, 25))])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(norms(vectors), 1e-300)[..., None]


def degrees_between(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.degrees(np.arccos(np.clip(unit(first) @ unit(second), -1, 1))))


def circle(centre: np.ndarray, radius: float, axes: np.ndarray) -> np.ndarray:
    """A closed line in the plane of the first two rows of `axes`."""
    return centre + radius * _RING @ axes[:2]


def principal_axes(points: np.ndarray) -> np.ndarray:
    """Three unit rows, from the longest axis to the shortest. The first point settles their signs."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1]
    return axes * np.where(axes @ centred[0] < 0, -1, 1)[:, None]


def local_planes(points: np.ndarray, count: int, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The normal at each of the first `count` points, and its neighbours' spread along each axis, least first."""
    near = points[KDTree(points).nearest(points[:count], neighbours)[1]]
    near -= near.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(near.transpose(0, 2, 1) @ near / near.shape[1])
    return axes[..., 0], np.sqrt(np.maximum(variances, 0))


def nearest_rows(points: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The nearest of a few `nodes` to each point, by one product of matrices. Both must be near the origin."""
    lifted, planes = np.ones((len(points), 4)), np.empty((4, len(nodes)))
    lifted[:, :3], planes[:3], planes[3] = points, nodes.T, (nodes * nodes).sum(axis=1) / -2
    return (lifted @ planes).argmax(axis=1)


def powers(place: np.ndarray, degree: int) -> np.ndarray:
    return np.vander(place, degree + 1, increasing=True)


def least_squares(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The coefficients of the columns of `basis`, which need not be independent."""
    return np.linalg.solve(basis.T @ basis + 1e-9 * np.eye(basis.shape[1]), basis.T @ values)


def spanning(place: np.ndarray) -> np.ndarray:
    """`place`, stretched to run from -1 to 1."""
    low, high = place.min(), place.max()
    return (2 * place - low - high) / max(high - low, 1e-300)


class Curve:
    """A polyline, on which a place is the distance from its start. It runs on straight beyond its ends."""

    def __init__(self, points: np.ndarray) -> None:
        steps = points[1:] - points[:-1]
        self.points = points
        self.places = np.concatenate([[0], norms(steps).cumsum()])
        self.length = float(self.places[-1])
        self.tangents = unit(np.concatenate([steps[:1], steps[1:] + steps[:-1], steps[-1:]]))

    @classmethod
    def polynomial(cls, coefficients: np.ndarray) -> Curve:
        return cls(powers(_SAMPLES, len(coefficients) - 1) @ coefficients)

    @classmethod
    def through(cls, points: np.ndarray, order: np.ndarray, degree: int) -> Curve:
        """The smooth line through the middle of points that lie along it in about this `order`."""
        return cls.polynomial(least_squares(powers(spanning(order), degree), points))

    @classmethod
    def spline(cls, points: np.ndarray, order: np.ndarray, bends: float, sideways: float) -> Curve:
        """As `through`, but it may have a kink, crosses gaps smoothly, and follows sparse points as well as dense.

        It has room for about so many `bends` in the plane that it mostly lies in, and so many `sideways`.
        """
        count = len(_SAMPLES)
        place = (spanning(order) + 1) / 2 * (count - 1)
        node = np.minimum(place.astype(np.intp), count - 2)
        crowding = np.convolve(np.bincount(node, minlength=count), np.ones(5), "same")[node]
        weight = 1 / (crowding + 0.3 * crowding.mean())
        weight *= count / weight.sum()
        ahead = place - node

        def spread(behind: np.ndarray, before: np.ndarray | float) -> np.ndarray:
            return np.bincount(node, weight * behind, count) + np.bincount(node + 1, weight * before, count)

        centre = points.mean(axis=0)
        gram = np.array([spread((1 - ahead) ** 2, ahead**2), spread((1 - ahead) * ahead, 0), np.zeros(count)])
        sums = np.column_stack([spread((1 - ahead) * each, ahead * each) for each in (points - centre).T])

        def fitted(room: float, stiffness: np.ndarray) -> np.ndarray:
            band = gram + (count / (np.pi * room)) ** 4 * _BENDING @ stiffness  # of the normal equations
            return dpbsv(band, sums, lower=1)[1]

        even = np.ones(count - 2)
        nodes = fitted(bends, even)
        for _ in range(2):
            turns = norms(_BEND @ nodes)
            nodes = fitted(bends, 1 / (1 + (turns / (2.5 * turns.mean() + 1e-300)) ** 4))
        normal = principal_axes(nodes)[2]
        return cls(centre + nodes + np.outer((fitted(sideways, even) - nodes) @ normal, normal))

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's place, its offset across the curve, and the row of the curve's nearest point."""
        own = self.points - self.points[0]
        nearest = nearest_rows(points - self.points[0], own)
        offsets, tangents = points - self.points.take(nearest, axis=0), self.tangents.take(nearest, axis=0)
        ahead = np.einsum("nk,nk->n", offsets, tangents)
        return self.places[nearest] + ahead, offsets - ahead[:, None] * tangents, nearest

    def at(self, places: np.ndarray) -> np.ndarray:
        step = np.searchsorted(self.places[1:-1], places)
        start = self.points[step]
        return start + (places - self.places[step])[..., None] * unit(self.points[step + 1] - start)

    def between(self, start: float, stop: float) -> Curve:
        return Curve(self.at(np.linspace(start, stop, len(self.points))))
