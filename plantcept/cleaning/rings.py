"""Looks for hollow rings in a scan, in any orientation: the places where a pot may be.

Two patches that face each other give a ring's centre and one of its diameters. Its turn about that is searched,
and then the ring is nudged until it is as complete as it can be.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from plantcept.cleaning.sample import Sample
from plantcept.ops.runtime.thread_pool import for_each

_SMALLEST_RADIUS = 2.5  # spacings
_COARSEST_RADIUS = 6.0  # spacings; a larger ring is sought in a prefix of the sample
NEAREST, FARTHEST = 0.6, 2.3  # where the wall may lie, in half diameters; the corners of a trough are far out
UPRIGHT, FACING = 0.7, 0.45  # a wall's normal has at most this cosine with the axis, and at least this with the radius

_STARTS, _STARTS_AT_ONCE = 300, 50
_SHELLS = 3  # a dent, or the soil, may face a patch before the opposite wall does
_OPPOSITE = 0.75  # the cosine between a diameter and the normals at its ends
_HOLLOW = 0.25  # of the radius
_TURNS, _SECTORS = 10, 16
_PROMISING, _LEAST_SCORE = 0.3, 0.55


class Ring(NamedTuple):
    centre: np.ndarray
    axis: np.ndarray
    radius: float


def find_rings(sample: Sample) -> list[Ring]:
    """The most complete first, and small ones, which are mostly stems, later."""
    found = np.zeros((min(_STARTS, len(sample)), 2, _SHELLS, 8))
    points, normals = np.ascontiguousarray(sample.points.T), np.ascontiguousarray(sample.normals.T)
    for_each(
        range(0, len(found), _STARTS_AT_ONCE), lambda first: _search(points, normals, sample.spacing, first, found)
    )
    rings = found[found[..., 7] >= _LEAST_SCORE]
    promise = rings[:, 7] * np.minimum(rings[:, 6] / (_COARSEST_RADIUS * sample.spacing), 1) ** 0.7
    return [Ring(row[:3], row[3:6], row[6]) for row in rings[np.argsort(-promise, kind="stable")]]


@njit(cache=True, nogil=True, error_model="numpy")
def _search(points: np.ndarray, normals: np.ndarray, spacing: float, first: int, found: np.ndarray) -> None:
    """Fill in the centre, axis, radius and score of the nearest rings on either side of some points, from `first`."""
    count = points.shape[1]
    span, aligned, rows, local = np.empty(count), np.empty(count), np.empty(count, np.int64), np.empty((6, count))
    spare = np.empty(count, np.int64)
    for start in range(first, min(first + _STARTS_AT_ONCE, len(found))):
        px, py, pz = points[0, start], points[1, start], points[2, start]
        nx, ny, nz = normals[0, start], normals[1, start], normals[2, start]
        for row in range(count):
            dx, dy, dz = points[0, row] - px, points[1, row] - py, points[2, row] - pz
            here, there = (
                dx * nx + dy * ny + dz * nz,
                dx * normals[0, row] + dy * normals[1, row] + dz * normals[2, row],
            )
            length = np.sqrt(dx * dx + dy * dy + dz * dz) + 1e-300
            span[row], aligned[row] = length if here > 0 else -length, min(abs(here), abs(there)) / length
        for side in range(2):
            sign, beyond, facing = 2 * side - 1, 2 * _SMALLEST_RADIUS * spacing, 0
            for row in range(count):
                rows[uint64(facing)] = row
                facing += (aligned[row] > _OPPOSITE) & (sign * span[row] > beyond)
            for shell in range(_SHELLS):
                nearest, partner, best = np.inf, -1, 0.0
                for row in rows[:facing]:
                    nearest = min(nearest, sign * span[row] if sign * span[row] > beyond else np.inf)
                beyond = 1.4 * nearest
                for row in rows[:facing]:
                    if (aligned[row] > best) & (nearest <= sign * span[row]) & (sign * span[row] < beyond):
                        partner, best = row, aligned[row]
                if partner >= 0:
                    _fit(points, normals, start, partner, spacing, local, spare, found[start, side, shell])


@njit(cache=True, error_model="numpy")
def _fit(
    points: np.ndarray, normals: np.ndarray, start: int, partner: int, spacing: float, local: np.ndarray,
    rows: np.ndarray, ring: np.ndarray,
) -> None:  # fmt: skip
    ox, oy, oz = points[0, start], points[1, start], points[2, start]
    ax, ay, az = (points[0, partner] - ox) / 2, (points[1, partner] - oy) / 2, (points[2, partner] - oz) / 2
    ox, oy, oz, radius = ox + ax, oy + ay, oz + az, np.sqrt(ax * ax + ay * ay + az * az)
    ax, ay, az = ax / radius, ay / radius, az / radius
    # The turns count from another point of the scan, and not from an axis, so that they turn with the scan.
    other = (start + 1) % points.shape[1]
    bx, by, bz = points[0, other] - ox, points[1, other] - oy, points[2, other] - oz
    along = bx * ax + by * ay + bz * az
    bx, by, bz = bx - along * ax, by - along * ay, bz - along * az
    length = np.sqrt(bx * bx + by * by + bz * bz) + 1e-300
    bx, by, bz = bx / length, by / length, bz / length
    cx, cy, cz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
    near, central, coarser = 0, 0, max(1.0, radius / (_COARSEST_RADIUS * spacing))
    for row in range(int(points.shape[1] / coarser**2)):
        squared = (points[0, row] - ox) ** 2 + (points[1, row] - oy) ** 2 + (points[2, row] - oz) ** 2
        central += squared < (_HOLLOW * radius) ** 2
        if central > 1:
            return
        rows[uint64(near)] = row
        near += squared < (FARTHEST * radius) ** 2
    for place in range(near):
        row = uint64(rows[place])
        x, y, z = (points[0, row] - ox) / radius, (points[1, row] - oy) / radius, (points[2, row] - oz) / radius
        for first in (0, 3):
            local[first, place] = x * ax + y * ay + z * az
            local[first + 1, place] = x * bx + y * by + z * bz
            local[first + 2, place] = x * cx + y * cy + z * cz
            x, y, z = normals[0, row], normals[1, row], normals[2, row]
    slab, sectors = 0.8 * coarser * spacing / radius, np.empty((2, _SECTORS))
    best = turn = tip = lift = 0.0
    for step in range(_TURNS):
        score = _score(local, near, np.pi * step / _TURNS, 0.0, 0.0, slab, rows, sectors)
        if score > best:
            best, turn = score, np.pi * step / _TURNS
    if best < _PROMISING:
        return
    for nudge in range(18):
        by_how_much, which = 0.06 * (3 - nudge // 6) * (1 - 2 * (nudge % 2)), nudge // 2 % 3
        tried = turn + by_how_much * (which == 0), tip + by_how_much * (which == 1), lift + by_how_much * (which == 2)
        score = _score(local, near, tried[0], tried[1], tried[2], slab, rows, sectors)
        if score > best:
            best, (turn, tip, lift) = score, tried
    a, b, c = np.sin(tip), np.cos(tip) * np.cos(turn), np.cos(tip) * np.sin(turn)
    ring[3], ring[4], ring[5] = a * ax + b * bx + c * cx, a * ay + b * by + c * cy, a * az + b * bz + c * cz
    ring[0], ring[1], ring[2] = ox + lift * radius * ring[3], oy + lift * radius * ring[4], oz + lift * radius * ring[5]
    ring[6], ring[7] = radius, best


@njit(cache=True, error_model="numpy")
def _score(
    local: np.ndarray, near: int, turn: float, tip: float, lift: float, slab: float, rows: np.ndarray,
    sectors: np.ndarray,
) -> float:  # fmt: skip
    """The share of a slice's sectors whose nearest points form one wall, less for a filling and for a slanting cut."""
    cos, sin, upright, tipped = np.cos(turn), np.sin(turn), np.cos(tip), np.sin(tip)
    reach, tilt, inner = sectors[0], sectors[1], 0
    for sector in range(_SECTORS):
        reach[sector], tilt[sector] = np.inf, np.nan
    sliced = 0
    for row in range(near):  # listing the slice's points first spares a branch that cannot be predicted
        rows[uint64(sliced)] = row
        sliced += abs(upright * (cos * local[1, row] + sin * local[2, row]) + tipped * local[0, row] - lift) < slab
    for place in range(sliced):
        row = uint64(rows[place])
        z = cos * local[1, row] + sin * local[2, row]
        x, y = upright * local[0, row] - tipped * z, cos * local[2, row] - sin * local[1, row]
        distance = np.sqrt(x * x + y * y)
        inner += distance < NEAREST
        quarters = y / (abs(x) + abs(y) + 1e-300)  # as good as an angle here, and much quicker
        at = uint64(int(((quarters if x > 0 else 2 - quarters) / 4 + 1) * _SECTORS + 0.5) % _SECTORS)
        nz = cos * local[4, row] + sin * local[5, row]
        nx, ny = upright * local[3, row] - tipped * nz, cos * local[5, row] - sin * local[4, row]
        facing = (x * nx + y * ny) / distance
        rise = (upright * nz + tipped * local[3, row]) * (1 if facing > 0 else -1)
        rise = rise if (abs(rise) < UPRIGHT) & (abs(facing) > FACING) else np.nan
        is_nearest = (distance >= NEAREST) & (distance < reach[at])
        held_reach, held_tilt = reach[at], tilt[at]
        reach[at], tilt[at] = distance if is_nearest else held_reach, rise if is_nearest else held_tilt
    outer = 1 + sliced - inner
    joined, total, squares = 0, 0.0, 0.0
    for sector in range(_SECTORS):
        if abs(tilt[sector] - tilt[sector - 1]) < 0.6 and 0.72 < reach[sector] / reach[sector - 1] < 1.39:
            joined, total, squares = joined + 1, total + tilt[sector], squares + tilt[sector] ** 2
    if joined == 0:
        return 0.0
    return joined / _SECTORS - 0.5 * inner / outer - 0.4 * np.sqrt(abs(squares / joined - (total / joined) ** 2))
