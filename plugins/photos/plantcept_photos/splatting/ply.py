"""Writes Gaussians as the PLY that splat viewers read."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from plantcept.io.atomic import atomic_write
from plantcept.io.ply import write_ply
from plantcept.io.table import Table, flat_columns
from plantcept_photos.splatting import checkpoint
from plantcept_photos.splatting.projection import basis

_DEGREE = 3  # some viewers read no other


def write_splats(
    folder: Path,
    path: Path,
    rotation: np.ndarray | None = None,
    scale: float = 1.0,
    translation: np.ndarray | float = 0.0,
    unit: str | None = None,
    up: str | None = None,
) -> None:
    """The subject's splats from the fit in `folder`, moved to `scale * position @ rotation.T + translation`."""
    gaussians = checkpoint.load(folder)[1].subject.with_degree(_DEGREE)
    rotation = np.eye(3) if rotation is None else rotation
    turned = Rotation.from_matrix(rotation) * Rotation.from_quat(gaussians.rotation.roll(-1, dims=1).numpy())
    coefficients, mixing = gaussians.coefficients().numpy(), _turned_harmonics(rotation)
    coefficients[:, 1 : 1 + len(mixing)] = mixing @ coefficients[:, 1 : 1 + len(mixing)]
    position = scale * gaussians.position.numpy() @ rotation.T + translation
    fields = {
        **dict(zip("xyz", position.T, strict=True)),
        **dict.fromkeys(("nx", "ny", "nz"), np.zeros(gaussians.size)),
        "f_dc": coefficients[:, 0],
        "f_rest": coefficients[:, 1:].transpose(0, 2, 1).reshape(gaussians.size, -1),
        "opacity": gaussians.logit.numpy(),
        "scale": gaussians.log_scale.numpy() + np.log(scale),
        "rot": np.roll(turned.as_quat(), 1, axis=1),
    }
    # `plantcept.write` would store the positions as doubles, which viewers do not expect.
    columns = flat_columns((name, values.astype(np.float32)) for name, values in fields.items())
    with atomic_write(path) as file:
        write_ply(Table(columns, unit=unit, up=up), file)


def _turned_harmonics(rotation: np.ndarray) -> np.ndarray:
    """The matrix that gives coefficients the same colours along turned directions."""
    directions = np.random.default_rng(0).normal(size=(32, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    before, after = (np.array([basis.py_func(*row) for row in rows]) for rows in (directions, directions @ rotation.T))
    return np.linalg.lstsq(after, before)[0]
