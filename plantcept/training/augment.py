"""Random changes that make one labelled plant look like many.

Their few numbers are drawn on the host, so a seed means the same on any device. The points stay on theirs.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from plantcept.cloud import Cloud
from plantcept.data.features import OPTIONAL
from plantcept.data.frames import turn
from plantcept.data.tensor_view import TensorView
from plantcept.ops.search.batched import knn
from plantcept.point import Point

_STRETCH, _SCALE, _TILT, _BEND = 0.15, 0.2, 0.15, 0.04
_ORGAN_ROTATION, _ORGAN_SCALE = 0.22, 0.15
_SPARSEST = 0.15
_SPACING_POINTS = 512  # enough for a median, beside the random change of scale
_WITHHELD_SHARE = 0.15  # of the views, for each optional input, so that the model also serves scans without it
_AGE_SPREAD = 0.1


def sparser(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """A random part of the points, as a poorer scanner would leave them."""
    kept = rng.random(len(cloud)) < _SPARSEST ** rng.random()
    kept[0] = True
    return cloud[kept]


def organ_bases(view: TensorView) -> np.ndarray:
    """Where each organ of a view on the host meets the stem, or NaN. The first row stands for the stem itself."""
    assert view.instance is not None
    organ = view.instance.numpy() + 1
    at_base = (organ > 0) & (organ[view.neighbour.numpy()[:, :5]] == 0).any(axis=1)
    count = np.bincount(organ, at_base)[:, None]
    sums = np.column_stack([np.bincount(organ, at_base * axis) for axis in view.coord.numpy().T])
    return sums / np.where(count > 0, count, np.nan)


def with_rotated_organs(view: TensorView, bases: np.ndarray, rng: np.random.Generator) -> TensorView:
    """Each organ turned and resized about its base, so that leaves touch in new ways."""
    assert view.instance is not None
    rotation = Rotation.from_rotvec(rng.normal(0, _ORGAN_ROTATION, bases.shape)).as_matrix()
    rotation *= np.exp(rng.normal(0, _ORGAN_SCALE, (len(bases), 1, 1)))
    rotation[np.isnan(bases[:, 0])], base = np.eye(3), np.nan_to_num(bases)[..., None]
    own = view.beside(np.concatenate([rotation, base - rotation @ base], axis=2)).index_select(0, view.instance + 1)
    coord = torch.baddbmm(own[..., 3:], own[..., :3], view.coord[..., None])[..., 0]
    normal = None if view.normal is None else torch.bmm(own[..., :3], view.normal[..., None])[..., 0]
    return _relinked(replace(view, coord=coord, normal=normal))


def _relinked(view: TensorView) -> TensorView:
    """Find the neighbours again after points have moved, and rescale the view to a point spacing of 1."""
    point = Point(coord=view.coord, offset=view.beside(np.array([len(view)])))
    rows = knn(point, view.neighbour.shape[1] + 1)[:, 1:]
    some = slice(None, None, len(view) // _SPACING_POINTS + 1)
    steps = view.coord[rows[some, :4]] - view.coord[some, None]
    spacing = torch.linalg.vector_norm(steps, dim=2).mean(dim=1).median()
    return replace(view, coord=view.coord / spacing.clamp(min=0.5), neighbour=rows.int())


def random_tilt(rng: np.random.Generator) -> np.ndarray:
    return Rotation.from_rotvec([*rng.normal(0, _TILT, 2), 0]).as_matrix() @ turn(rng.uniform(0, 2 * np.pi))


def random_rotation(rng: np.random.Generator) -> np.ndarray:
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def augmented(view: TensorView, rotation: np.ndarray, rng: np.random.Generator) -> TensorView:
    """An upright view, bent, mirrored, stretched, recoloured and then rotated."""
    waves, phases, bends = rng.normal(0, 1.2, (3, 4)), rng.uniform(0, 2 * np.pi, 4), rng.normal(0, _BEND, (4, 3))
    stretch = np.exp(rng.uniform(-_STRETCH, _STRETCH, 3) + rng.uniform(-_SCALE, _SCALE))
    matrix = rotation * stretch @ turn(rng.uniform(0, 2 * np.pi), mirror=rng.random() < 0.5)
    columns = view.coord.T
    wave = (view.beside(waves.T) / view.radius @ columns).add_(view.beside(phases[:, None])).float().sin_().double()
    columns = (view.beside(bends.T) * view.radius @ wave).add_(columns)
    columns -= columns.mean(dim=1, keepdim=True)
    coord = (view.beside(matrix) @ columns).add_(view.beside(rng.uniform(-1, 1, (3, 1)))).T
    normal = None if view.normal is None else view.normal @ view.beside(np.linalg.inv(matrix))
    return _with_varied_inputs(replace(view, coord=coord, normal=normal, up=rotation[:, 2]), rng)


def _with_varied_inputs(view: TensorView, rng: np.random.Generator) -> TensorView:
    """Another light and camera, a slower or faster plant, and sometimes no colour, normals or age at all."""
    varied: dict = {}
    if view.color is not None:
        gain = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.05, 3))
        varied["color"] = (view.color * view.beside(gain)).add_(rng.normal(0, 0.03)).clamp_(0, 1)
    if view.age is not None:
        varied["age"] = view.age * np.exp(rng.normal(0, _AGE_SPREAD))
    varied |= {name: None for name in OPTIONAL if rng.random() < _WITHHELD_SHARE}
    return replace(view, **varied)
