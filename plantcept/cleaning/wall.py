"""Follows a ring up and down, to the wall of a round or square vessel."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plantcept.cleaning.rings import FACING, FARTHEST, NEAREST, UPRIGHT, Ring
from plantcept.cleaning.sample import Frame, Sample, deviation
from plantcept.data.frames import upright_frame
from plantcept.ops.cells import greatest
from plantcept.ops.geometry.columns import norms

SECTORS = 16
_OUTLINE_SECTORS = 32
_LEAST_COVER = 0.4  # of the sectors, for the wall to go on at a level
_MOST_ROUNDS, _SETTLED = 5, np.cos(np.radians(1))
_BAND = 0.09  # of the radius
_STEP_OUT = 0.2  # of the radius, from one level to the next, as at a lip


@dataclass(frozen=True)
class Wall:
    """One outline about the frame's axis, which has another size at each level."""

    frame: Frame
    angles: np.ndarray
    radii: np.ndarray  # of the outline at each of the angles
    step: float  # from one level to the next
    levels: np.ndarray  # their heights, rising
    sizes: np.ndarray  # at each level, in outlines
    cover: np.ndarray  # the share of each level's sectors that have wall
    rows: np.ndarray  # of the sample's points that lie on it

    @cached_property
    def radius(self) -> float:
        return np.median(self.radii)

    @property
    def is_tube(self) -> bool:
        """Longer than any pot on its stand, as a stem is."""
        return bool(np.ptp(self.levels) > 7 * self.radius)

    def radius_at(self, angle: np.ndarray) -> np.ndarray:
        """Of the outline."""
        return np.interp(angle, self.angles, self.radii, period=2 * np.pi)

    def polar(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's distance from the axis in outlines, its angle and its height."""
        x, y, z = self.frame.local(points).T
        angle = np.arctan2(y, x)
        return np.sqrt(x * x + y * y) / self.radius_at(angle), angle, z

    def roughness(self, sample: Sample) -> float:
        """The wall's scatter about its model, in outlines."""
        size, _, z = self.polar(sample.points[self.rows])
        return deviation(size - np.interp(z, self.levels, self.sizes))

    def is_plain(self, sample: Sample) -> bool:
        """Whether it is complete and smooth, unlike leaves that happen to form a ring."""
        return bool(self.roughness(sample) < np.interp(self.cover.mean(), [0.89, 0.9, 1], [0, 0.03, 0.05]))

    def flipped(self) -> Wall:
        frame = self.frame.flipped()
        return replace(self, frame=frame, levels=-self.levels[::-1], sizes=self.sizes[::-1], cover=self.cover[::-1])


def sector_of(angle: np.ndarray, sectors: int = SECTORS) -> np.ndarray:
    return ((angle / (2 * np.pi) + 1) * sectors).astype(int) % sectors


def follow_wall(sample: Sample, ring: Ring, may_tilt: bool = True) -> Wall | None:
    """None if the ring is no part of a wall."""
    centre, axis, radius = ring
    for _ in range(2):
        rows = _slice(sample, centre, axis, radius)
        if len(rows) < 12:
            return None
        # A cone's or a pyramid's outward normals all lean equally towards its axis.
        offsets, normals = sample.points[rows] - centre, sample.normals[rows]
        outward = normals * np.sign((normals * offsets).sum(axis=1, keepdims=True))
        axis = np.linalg.eigh(np.cov(outward.T))[1][:, 0] if may_tilt else axis
        axis = axis if (sample.points[0] - centre) @ axis > 0 else -axis
        frame = Frame(centre, upright_frame(offsets, axis))
        place = frame.local(sample.points[rows])[:, :2]
        middle = np.linalg.lstsq(np.c_[2 * place, np.ones(len(rows))], (place**2).sum(axis=1))[0][:2]
        centre = frame.placed(np.append(middle, 0))
    wall = _followed(sample, Frame(centre, frame.axes), rows, np.ones(len(rows)))
    for _ in range(_MOST_ROUNDS):
        if wall is None:
            return None
        if wall.is_tube or wall.cover.max() < 0.7:
            break  # no straightening makes a pot of it
        sizes = np.interp(wall.frame.local(sample.points[wall.rows])[:, 2], wall.levels, wall.sizes)
        before, frame = wall.frame, _straightened(sample, wall, sizes, may_tilt)
        wall = _followed(sample, frame, wall.rows, sizes)
        if frame.up @ before.up > _SETTLED:
            break
    return wall


def squared_to_lid(sample: Sample, wall: Wall) -> Wall | None:
    """The wall that hangs from the largest layer near this one, whose normal may be a truer axis than a dent gives."""
    rows = np.flatnonzero(norms(sample.points - wall.frame.origin) < 1.8 * wall.radius)
    points, normals, band = sample.points[rows], sample.normals[rows], 0.15 * wall.radius
    is_on = np.abs(normals[:60] @ points.T - (normals * points)[:60].sum(axis=1, keepdims=True)) < band
    is_on &= np.abs(normals[:60] @ normals.T) > 0.75
    lid = points[is_on[is_on.sum(axis=1).argmax()]] if len(rows) else points
    for _ in range(3):
        if len(lid) < (wall.radius / sample.spacing) ** 2:
            return None
        middle, normal = lid.mean(axis=0), np.linalg.eigh(np.cov(lid.T))[1][:, 0]
        lid = points[(np.abs((points - middle) @ normal) < band) & (np.abs(normals @ normal) > 0.6)]
    inward = normal * np.sign((sample.points[wall.rows].mean(axis=0) - middle) @ normal)
    return follow_wall(sample, Ring(middle + 0.3 * wall.radius * inward, normal, wall.radius), may_tilt=False)


def _slice(sample: Sample, centre: np.ndarray, axis: np.ndarray, radius: float) -> np.ndarray:
    """The innermost upright points all round a thin slice."""
    offsets = sample.points - centre
    rows = np.flatnonzero(np.abs(offsets @ axis) < max(0.2 * radius, 1.2 * sample.spacing))
    level = offsets[rows] - np.outer(offsets[rows] @ axis, axis)
    distance, normals = norms(level), sample.normals[rows]
    is_wall = (np.abs(normals @ axis) < UPRIGHT) & (np.abs((normals * level).sum(axis=1)) > FACING * distance)
    is_wall &= (distance > NEAREST * radius) & (distance < FARTHEST * radius)
    rows, level, distance = rows[is_wall], level[is_wall], distance[is_wall]
    if len(rows) < 3:
        return rows
    x, y, _ = upright_frame(level, axis) @ level.T
    sector = sector_of(np.arctan2(y, x))
    nearest = -greatest(sector, -distance, SECTORS)
    # Through a gap in the wall, the nearest point is something else and far behind it.
    beside = np.minimum(np.roll(nearest, 1), np.roll(nearest, -1))
    return rows[(distance < 1.3 * nearest[sector]) & (nearest < 1.35 * beside)[sector] & (beside < np.inf)[sector]]


def _straightened(sample: Sample, wall: Wall, sizes: np.ndarray, may_tilt: bool) -> Frame:
    """The frame whose axis runs through the middle of every level."""
    size, angle, z = wall.polar(sample.points[wall.rows])
    rise = (z - z.mean()) / wall.radius * may_tilt
    around = np.c_[np.cos(angle), np.sin(angle)]
    level = np.abs(z[:, None] - wall.levels).argmin(axis=1)
    basis = np.c_[around, around * rise[:, None], np.eye(len(wall.levels))[level]]
    fit = np.linalg.solve(basis.T @ basis + 0.05 * np.eye(basis.shape[1]), basis.T @ (size - sizes))
    lean = fit[2:4]
    axis = np.append(lean, 1) @ wall.frame.axes / np.hypot(norms(lean), 1)
    origin = wall.frame.placed(np.append(fit[:2] * wall.radius - lean * z.mean(), 0))
    return Frame(origin, upright_frame(sample.points[wall.rows] - origin, axis))


def _followed(sample: Sample, frame: Frame, rows: np.ndarray, sizes: np.ndarray) -> Wall | None:
    """The wall with the outline of these rows, which lie at levels of these sizes."""
    x, y, _ = frame.local(sample.points[rows]).T
    angle, distance = np.arctan2(y, x), np.hypot(x, y) / sizes
    sector = sector_of(angle, _OUTLINE_SECTORS)
    order = np.lexsort((distance, sector))
    _, starts, counts = np.unique(sector[order], return_index=True, return_counts=True)
    middles = order[starts + counts // 2]
    step, none = max(1.3 * sample.spacing, 0.07 * np.median(distance)), np.empty(0)
    wall = Wall(frame, angle[middles], distance[middles], step, none, none, none, rows)

    size, angle, z = wall.polar(sample.points)
    near = np.flatnonzero(size < 2.5)
    nx, ny, _ = frame.axes @ sample.normals.take(near, axis=0).T
    near = near[np.abs(nx * np.cos(angle[near]) + ny * np.sin(angle[near])) > FACING]
    size, sector, level = size[near], sector_of(angle[near]), np.rint(z[near] / step).astype(int)
    band, found = max(_BAND, 0.5 * sample.spacing / wall.radius), {}
    for direction in (1, -1):
        number, last, missed = 0, 1.0, 0
        while missed < 2:
            own = np.flatnonzero((level == number) & (np.abs(size - last) < _STEP_OUT + band / 2))
            missed += 1
            if len(own):
                middle = float(np.sort(size[own])[len(own) // 2])
                own = own[np.abs(size[own] - middle) < band]
                cover = np.count_nonzero(np.bincount(sector[own])) / SECTORS
                if cover >= _LEAST_COVER and middle > 0.4:
                    found[number], last, missed = (middle, cover, near[own]), middle, 0
            number += direction
    if len(found) < 2:
        return None
    numbers = sorted(found)
    middle_sizes, covers, members = zip(*map(found.get, numbers), strict=True)
    levels = np.array(numbers) * step
    return replace(wall, levels=levels, sizes=np.array(middle_sizes), cover=np.array(covers), rows=np.hstack(members))
