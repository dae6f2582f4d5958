"""A smooth surface that may slope and roll, such as a table, a bed or the soil in a pot."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cleaning.sample import Frame, deviation

_TURN = np.linspace(0, 2 * np.pi, 48, endpoint=False)
DIRECTIONS = np.array([np.cos(_TURN), np.sin(_TURN)])
_DEGREES = (1, 2, 2, 4, 4)  # stiff at first, so that it cannot climb onto a leaf
_POINTS_PER_TERM = 8
_DEVIATIONS = 3.0
_ROUGHEST = 0.12  # of the radius
_MOST_FITTED = 4_000


@dataclass(frozen=True)
class Sheet:
    """A polynomial height over a plane, within a convex outline. What is within `tolerance` of it belongs to it."""

    frame: Frame
    radius: float
    outline: np.ndarray  # how far it reaches in each of DIRECTIONS
    coefficients: np.ndarray
    tolerance: float
    relief: tuple[float, float] = (0.0, 0.0)  # its least and greatest height, also where nothing was fitted

    @classmethod
    def flat(cls, frame: Frame, points: np.ndarray, tolerance: float) -> Sheet:
        """The frame's level plane, as far as the points reach."""
        outline = (frame.local(points)[:, :2] @ DIRECTIONS).max(axis=0)
        return cls(frame, float(np.abs(outline).max()) + tolerance, outline, np.zeros(1), tolerance)

    def fitted(self, points: np.ndarray, least: float, degrees: tuple[int, ...] = _DEGREES) -> Sheet:
        """Bent to those of the points that are near it, with a tolerance that suits them and is at least `least`."""
        local = self.frame.local(points[:: len(points) // _MOST_FITTED + 1])
        terms = _terms(local[:, :2] / self.radius, _count(max(degrees)))
        coefficients, tolerance, relief = self.coefficients, self.tolerance, self.relief
        height = local[:, 2] - terms[:, : len(coefficients)] @ coefficients
        for degree in degrees:
            is_near = np.abs(height) <= tolerance
            if (count := np.count_nonzero(is_near)) < 3:
                break
            size = max(
                _count(each) for each in range(degree + 1) if each <= 1 or _count(each) * _POINTS_PER_TERM <= count
            )
            basis = terms[is_near, :size]
            stiffness = 1e-4 * count * np.diag(np.r_[np.full(3, 1e-6), np.ones(size - 3)])
            coefficients = np.linalg.solve(basis.T @ basis + stiffness, basis.T @ local[is_near, 2])
            level = terms[:, :size] @ coefficients
            height, relief = local[:, 2] - level, (level[is_near].min(), level[is_near].max())
            tolerance = max(least, min(_DEVIATIONS * deviation(height[is_near]), _ROUGHEST * self.radius))
        return replace(self, coefficients=coefficients, tolerance=tolerance, relief=relief)

    def flipped(self) -> Sheet:
        low, high = self.relief
        return replace(self, frame=self.frame.flipped(), coefficients=-self.coefficients, relief=(-high, -low))

    @property
    def half_width(self) -> float:
        """Where it is narrowest."""
        return float((self.outline + np.roll(self.outline, len(self.outline) // 2)).min() / 2)

    def normal(self) -> np.ndarray:
        """Of the plane that fits it best."""
        place = np.vstack([share * self.half_width * DIRECTIONS.T for share in (0.3, 0.6, 0.9)])
        heights = self._level(place)
        normal = np.append(-np.linalg.lstsq(place, heights - heights.mean())[0], 1) @ self.frame.axes
        return normal / np.linalg.norm(normal)

    def height(self, points: np.ndarray) -> np.ndarray:
        local = self.frame.local(points)
        return local[:, 2] - self._level(local[:, :2])

    def outside(self, points: np.ndarray) -> np.ndarray:
        """How far beyond the outline each point is; negative within it."""
        x, y, _ = self.frame.local(points).T
        beyond = np.full(len(points), -np.inf)
        for (cos, sin), reach in zip(DIRECTIONS.T, self.outline, strict=True):
            np.maximum(beyond, x * cos + y * sin - reach, out=beyond)
        return beyond

    def below(self, points: np.ndarray) -> np.ndarray:
        """The places on the sheet that the points are above."""
        return points - self.height(points)[:, None] * self.frame.up

    def _level(self, place: np.ndarray) -> np.ndarray:
        return (_terms(place / self.radius, len(self.coefficients)) @ self.coefficients).clip(*self.relief)


def _count(degree: int) -> int:
    return (degree + 1) * (degree + 2) // 2


def _terms(place: np.ndarray, count: int) -> np.ndarray:
    """The first products of powers of x and y. Beyond the radius, where nothing was fitted, they stay level."""
    x, y = place.T.clip(-1, 1)
    terms, last = [np.ones(len(place))], 1
    while len(terms) < count:
        terms += [x * each for each in terms[-last:]] + [y * terms[-1]]
        last += 1
    return np.array(terms).T
