"""Frames that follow from a plant's own shape, so that its labels do not depend on how it was turned."""

from __future__ import annotations

import numpy as np

from plantcept.conventions import AXES

_SNAP = np.cos(np.radians(35))


def nearest_axis(direction: np.ndarray) -> str:
    return max(AXES, key=lambda axis: float(direction @ AXES[axis]))


def describe_direction(direction: np.ndarray) -> str:
    axis = nearest_axis(direction)
    return axis if np.allclose(direction, AXES[axis]) else "({:.2f}, {:.2f}, {:.2f})".format(*direction)


def snapped(direction: np.ndarray) -> np.ndarray:
    """The nearest axis if it is close, since most scans stand on one; else the direction, of length 1."""
    axis, length = np.array(AXES[nearest_axis(direction)]), np.linalg.norm(direction)
    return axis if direction @ axis >= _SNAP * length else direction / length


def principal_frame(coord: np.ndarray) -> np.ndarray:
    """The rotation that lays a centred cloud's longest extent along z, and its next along x."""
    return upright_frame(coord, _longest_direction(coord))


def upright_frame(coord: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rotation that takes `up` to +z, and a centred cloud's longest level extent to x."""
    level = np.linalg.svd(up[None])[2][1:]
    x = _longest_direction(coord @ level.T) @ level
    return np.stack([x, np.cross(up, x), up])


def turn(angle: float, mirror: bool = False) -> np.ndarray:
    """A rotation about z."""
    cos, sin, side = np.cos(angle), np.sin(angle), -1 if mirror else 1
    return np.array([[cos * side, -sin, 0], [sin * side, cos, 0], [0, 0, 1]])


def _longest_direction(coord: np.ndarray) -> np.ndarray:
    direction = np.linalg.eigh(coord.T @ coord)[1][:, -1]
    return direction if ((coord @ direction) ** 3).sum() >= 0 else -direction
