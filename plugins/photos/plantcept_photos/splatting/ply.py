"""Writes Gaussians as the PLY that splat viewers read."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from plantcept import Cloud
from plantcept.io import Table, atomic_write, write_ply
from plantcept_photos.scene import Similarity
from plantcept_photos.splatting import checkpoint
from plantcept_photos.splatting.projection import basis

_DEGREE = 3  # some viewers read no other


def write_splats(folder: Path, path: Path, moved: Similarity, like: Cloud) -> None:
    """The subject's splats from the fit in `folder`, `moved` into the frame that the cloud `like` has."""
    gaussians = checkpoint.load(folder)[1].subject.with_degree(_DEGREE)
    turned = Rotation.from_matrix(moved.rotation) * Rotation.from_quat(gaussians.rotation.roll(-1, dims=1).numpy())
    coefficients, mixing = gaussians.coefficients().numpy(), _turned_harmonics(moved.rotation)
    coefficients[:, 1 : 1 + len(mixing)] = mixing @ coefficients[:, 1 : 1 + len(mixing)]
    fields = {
        **dict(zip("xyz", moved(gaussians.position.numpy()).T, strict=True)),
        **dict.fromkeys(("nx", "ny", "nz"), np.zeros(gaussians.size)),
        **_numbered("f_dc", coefficients[:, 0]),
        **_numbered("f_rest", coefficients[:, 1:].transpose(0, 2, 1).reshape(gaussians.size, -1)),
        "opacity": gaussians.logit.numpy(),
        **_numbered("scale", gaussians.log_scale.numpy() + np.log(moved.scale)),
        **_numbered("rot", np.roll(turned.as_quat(), 1, axis=1)),
    }
    # `plantcept.write` would store the positions as doubles, which viewers do not expect.
    columns = {name: values.astype(np.float32) for name, values in fields.items()}
    with atomic_write(path) as file:
        write_ply(Table(columns, unit=like.unit, up=like.up, crs=like.crs), file)


def _numbered(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{name}_{number}": column for number, column in enumerate(values.T)}


def _turned_harmonics(rotation: np.ndarray) -> np.ndarray:
    """The matrix that gives coefficients the same colours along turned directions."""
    directions = np.random.default_rng(0).normal(size=(32, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    before, after = (np.array([basis.py_func(*row) for row in rows]) for rows in (directions, directions @ rotation.T))
    return np.linalg.lstsq(after, before)[0]
