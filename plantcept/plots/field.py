"""A scan, set upright, from which any rectangle can be had."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plantcept.cloud import Cloud
from plantcept.data.frames import frame
from plantcept.errors import UnreadableError
from plantcept.io.chunks import are_drawn, sampled_rows
from plantcept.io.table import row_slices
from plantcept.labels.plots import own_plant_ids
from plantcept.ops.cells import cells_of
from plantcept.ops.geometry.columns import rows_within
from plantcept.plots.up import find_up
from plantcept.up import axis_along, decide_up

_LARGEST = np.finfo(float).max
_STANDARD = ("coord", "color", "normal", "segment", "instance")


@dataclass(frozen=True)
class Window:
    """Some rows of a field, as the scan has them and upright."""

    rows: np.ndarray
    cloud: Cloud
    upright: np.ndarray
    share: float = 1.0  # of the points that the field has there

    def __getitem__(self, rows: np.ndarray) -> Window:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Window(self.rows[rows], self.cloud[rows], self.upright.take(rows, axis=0), self.share)

    @classmethod
    def joined(cls, parts: Sequence[Window], share: float = 1.0) -> Window:
        arrays = [np.concatenate(each) for each in zip(*(arrays_of(part.cloud) for part in parts), strict=True)]
        rows, upright = np.concatenate([part.rows for part in parts]), np.vstack([part.upright for part in parts])
        return cls(rows, with_arrays(parts[0].cloud, arrays), upright, share)


class Field(ABC):
    """Upright coordinates are in the scan's unit, about its middle. `sample` has some from all over it.

    `like` is the scan without any rows, and `up` a unit vector in its frame.
    """

    def __init__(self, sample: Cloud, count: int) -> None:
        coord = sample.coord.take(rows_within(sample.coord, -_LARGEST, _LARGEST), axis=0)
        if len(coord) == 0:
            raise UnreadableError(f"{sample.name} has no points with finite coordinates")
        ranks = np.rint(np.array([0.01, 0.5, 0.99]) * (len(coord) - 1)).astype(int)
        low, self._origin, high = np.transpose([np.sort(values)[ranks] for values in coord.T])
        self._reach = 2 * float((high - low).max())  # whatever lies further out is a stray
        coord -= self._origin
        coord = coord.take(rows_within(coord, -self._reach, self._reach), axis=0)
        self.like, self.count = sample[:0], count
        ids = own_plant_ids(sample)
        self.has_plant_ids = ids is not None and len(np.unique(ids[ids >= 0])) > 1
        self.up = decide_up(sample, estimate=lambda: find_up(coord))
        self._rotation = frame(self.up)
        self.sample = coord @ self._rotation.T

    @property
    def axis(self) -> str | None:
        """`up` as a key of AXES, unless it slants."""
        return axis_along(self.up)

    @abstractmethod
    def parts(self, low: np.ndarray, high: np.ndarray) -> Iterator[Window]:
        """The points between two corners in upright x and y, a manageable number at a time."""

    def within(self, low: np.ndarray, high: np.ndarray, most: int) -> Window:
        """The same all at once, thinned if there are more than about `most`."""
        expected = len(self._rows_within(self.sample, low, high)) * self.count / len(self.sample)
        share = most / max(expected, most)
        parts = [part[are_drawn(part.rows, share)] if share < 1 else part for part in self.parts(low, high)]
        return Window.joined([Window(np.empty(0, int), self.like, self.sample[:0]), *parts], share)

    def upright(self, coord: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            return (coord - self._origin) @ self._rotation.T

    def in_scan(self, upright: np.ndarray) -> np.ndarray:
        return upright @ self._rotation + self._origin

    def side_holding(self, points: int) -> float:
        """The side of a square with about so many points, where the field is dense."""
        side = float(np.ptp(self.sample[:, :2], axis=0).max()) / 16 or 1.0
        cells = cells_of(self.sample[:, :2], side)
        return side * np.sqrt(points / (np.quantile(np.bincount(cells)[cells], 0.75) * self.count / len(cells)))

    def _rows_within(self, upright: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
        limit = 2 * self._reach
        least, most = np.maximum(low, [-limit, -limit]), np.minimum(high, [limit, limit])
        return rows_within(upright, np.append(least, -self._reach), np.append(most, self._reach))


class FieldInMemory(Field):
    def __init__(self, cloud: Cloud) -> None:
        self.cloud, self._points = cloud, replace(cloud, mesh=None)  # windows are cut and joined by rows alone
        super().__init__(self._points[sampled_rows(len(cloud))], len(cloud))

    def parts(self, low: np.ndarray, high: np.ndarray) -> Iterator[Window]:
        for some in row_slices(self.count):
            rows = some.start + self._rows_within(self._upright[some], low, high)
            yield Window(rows, self._points[rows], self._upright.take(rows, axis=0))

    @cached_property
    def _upright(self) -> np.ndarray:
        return self.upright(self.cloud.coord)


def arrays_of(cloud: Cloud) -> list[np.ndarray]:
    """All that has a row for each point."""
    return [*(values for name in _STANDARD if (values := getattr(cloud, name)) is not None), *cloud.fields.values()]


def with_arrays(like: Cloud, arrays: Sequence[np.ndarray]) -> Cloud:
    """The reverse of `arrays_of`."""
    rest = iter(arrays)
    standard: dict = {name: next(rest) for name in _STANDARD if getattr(like, name) is not None}
    return replace(like, **standard, fields=dict(zip(like.fields, rest, strict=True)))
