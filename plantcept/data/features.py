"""The inputs that a network gets for each point. Labels are never among them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit

from plantcept.cloud import Cloud
from plantcept.data.prepare import radius

_SHAPE_CHANNELS = 18
# The last channel of colour, normal and age says whether the scan has it, so that none is not mistaken for a value.
CHANNELS = {"xyz": 3, "position": 4, "distance": 1, "shape": _SHAPE_CHANNELS, "color": 4, "normal": 7, "age": 3}
CHANNELS["facing"] = 3  # the normal with its sign, as networks imported from Pointcept take it
OPTIONAL = "color", "normal", "age"  # each is the attribute of that name, if a cloud has it


def point_features(cloud: Cloud, neighbour: np.ndarray, inputs: Sequence[str]) -> np.ndarray:
    """One float32 row for each point of a centred cloud whose lengths are in spacings."""
    makers = {
        "xyz": _xyz,
        "position": _position,
        "distance": _distance,
        "color": _color,
        "normal": _normal,
        "age": _age,
        "facing": unit_normals,
    }
    columns = []
    for name in inputs:
        if name in OPTIONAL and getattr(cloud, name) is None:
            columns.append(np.zeros((len(cloud), CHANNELS[name])))
        else:
            columns.append(_shape(cloud, neighbour) if name == "shape" else makers[name](cloud))
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _xyz(cloud: Cloud) -> np.ndarray:
    return cloud.coord / radius(cloud.coord)


def _position(cloud: Cloud) -> np.ndarray:
    size = radius(cloud.coord)
    return np.column_stack([cloud.coord / size, np.full(len(cloud), np.log(size / 25))])


def _distance(cloud: Cloud) -> np.ndarray:
    return 2 * np.linalg.norm(cloud.coord, axis=1, keepdims=True) / radius(cloud.coord) - 2


def _color(cloud: Cloud) -> np.ndarray:
    return np.column_stack([np.nan_to_num(np.asarray(cloud.color) - 0.5) * 2, np.ones(len(cloud))])


def _normal(cloud: Cloud) -> np.ndarray:
    """As an outer product, since programs disagree on a normal's sign."""
    normal = np.nan_to_num(np.asarray(cloud.normal), posinf=0, neginf=0)
    squared = np.square(normal).sum(axis=1, keepdims=True)
    outer = normal[:, [0, 1, 2, 0, 0, 1]] * normal[:, [0, 1, 2, 1, 2, 2]] / np.where(squared > 0, squared, 1)
    return np.column_stack([3 * outer - (squared > 0) * np.array([1, 1, 1, 0, 0, 0]), squared > 0])


def unit_normals(cloud: Cloud) -> np.ndarray:
    """N x 3 float32, with zeros for those that the scan lacks."""
    normal = np.zeros((len(cloud), 3)) if cloud.normal is None else np.nan_to_num(cloud.normal, posinf=0, neginf=0)
    length = np.linalg.norm(normal, axis=1, keepdims=True)
    return (normal / np.where(length > 0, length, 1)).astype(np.float32)


def _age(cloud: Cloud) -> np.ndarray:
    days = cloud.age or 0
    return np.tile([np.log1p(days) - 2.5, min(days, 200) / 40 - 1, 1], (len(cloud), 1))


def _shape(cloud: Cloud, neighbour: np.ndarray) -> np.ndarray:
    out = np.empty((len(cloud), _SHAPE_CHANNELS), np.float32)
    _describe_neighbourhoods(np.ascontiguousarray(cloud.coord), neighbour, out)
    return out


@njit(cache=True, nogil=True, fastmath=True)
def _describe_neighbourhoods(coord: np.ndarray, neighbour: np.ndarray, out: np.ndarray) -> None:
    """The lean, normal, main direction, size, flatness and bulk of each point's neighbourhood.

    The covariance's adjugate points along the normal and its square along the main direction. Unlike
    eigenvectors, they have no sign to choose and change smoothly with the points.
    """
    share = 1 / (neighbour.shape[1] + 1)
    for row in range(len(coord)):
        x = y = z = xx = yy = zz = xy = xz = yz = 0.0
        for column in range(neighbour.shape[1]):
            other = neighbour[row, column]
            dx, dy, dz = (
                coord[other, 0] - coord[row, 0],
                coord[other, 1] - coord[row, 1],
                coord[other, 2] - coord[row, 2],
            )
            x, y, z = x + dx, y + dy, z + dz
            xx, yy, zz, xy, xz, yz = (
                xx + dx * dx,
                yy + dy * dy,
                zz + dz * dz,
                xy + dx * dy,
                xz + dx * dz,
                yz + dy * dz,
            )
        x, y, z = x * share, y * share, z * share
        xx, yy, zz = xx * share - x * x + 1e-4, yy * share - y * y + 1e-4, zz * share - z * z + 1e-4
        xy, xz, yz = xy * share - x * y, xz * share - x * z, yz * share - y * z
        adjugate = (yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy,
                    xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - yz * xx)  # fmt: skip
        square = (xx * xx + xy * xy + xz * xz, xy * xy + yy * yy + yz * yz, xz * xz + yz * yz + zz * zz,
                  xy * (xx + yy) + xz * yz, xz * (xx + zz) + xy * yz, yz * (yy + zz) + xy * xz)  # fmt: skip
        trace, area = xx + yy + zz, max(adjugate[0] + adjugate[1] + adjugate[2], 1e-12)
        volume = max(xx * adjugate[0] + xy * adjugate[3] + xz * adjugate[4], 0.0)
        length = square[0] + square[1] + square[2]
        out[row, 0], out[row, 1], out[row, 2] = 2 * x, 2 * y, 2 * z
        for entry in range(6):
            centre = 1.0 if entry < 3 else 0.0
            out[row, 3 + entry] = 3 * adjugate[entry] / area - centre
            out[row, 9 + entry] = 3 * square[entry] / length - centre
        out[row, 15] = 2 * np.log(trace) - 1
        out[row, 16] = 12 * np.sqrt(area) / trace - 5
        out[row, 17] = 8 * np.sqrt(volume / (area * trace)) - 1.5
