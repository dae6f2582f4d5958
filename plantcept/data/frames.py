"""Rotations that stand a plant up. Those that follow from its own shape do not depend on how it was turned."""

from __future__ import annotations

import numpy as np


def frame(up: np.ndarray) -> np.ndarray:
    """Rows x, y and up. Azimuths count from x, which is the scan's axis that follows up's in x, y, z, x."""
    following = np.eye(3)[(np.abs(up).argmax() + 1) % 3]
    x = following - up * (following @ up)
    x /= np.linalg.norm(x)
    return np.array([x, np.cross(up, x), up])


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
