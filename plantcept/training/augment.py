"""Random changes that make one labelled plant look like many."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from plantcept.cloud import Cloud
from plantcept.data.classes import organ_numbers
from plantcept.data.features import OPTIONAL
from plantcept.data.frames import turn
from plantcept.data.prepare import mapped, neighbourhoods, radius
from plantcept.data.view import View

_STRETCH, _SCALE, _TILT, _BEND = 0.15, 0.2, 0.15, 0.04
_ORGAN_SWING, _ORGAN_SCALE = 0.22, 0.15
_SPARSEST = 0.15
_WITHHELD_SHARE = 0.15  # of the views, for each optional input, so that the model also serves scans without it
_AGE_SPREAD = 0.1


def sparser(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """A random part of the points, as a poorer scanner would leave them."""
    kept = rng.random(len(cloud)) < _SPARSEST ** rng.random()
    kept[0] = True
    return cloud[kept]


def with_organs_swung(view: View, rng: np.random.Generator) -> View:
    """Each organ turned and resized about where it meets the stem, so that leaves touch in new ways."""
    coord, organ = view.cloud.coord, organ_numbers(view.cloud) + 1
    at_base = (organ > 0) & (organ[view.neighbour[:, :5]] == 0).any(axis=1)
    count = np.bincount(organ, at_base)[:, None]
    base = np.column_stack([np.bincount(organ, at_base * axis) for axis in coord.T]) / np.maximum(count, 1)
    swing = Rotation.from_rotvec(rng.normal(0, _ORGAN_SWING, base.shape)).as_matrix()
    change = (swing * np.exp(rng.normal(0, _ORGAN_SCALE, (len(base), 1, 1))) - np.eye(3)) * (count[..., None] > 0)
    coord = coord + np.einsum("nij,nj->ni", change[organ], coord - base[organ])
    neighbour, spacing = neighbourhoods(coord, view.neighbour.shape[1])
    normal = view.cloud.normal
    if normal is not None:
        normal = normal + np.einsum("nij,nj->ni", change[organ], normal)
    return replace(view, cloud=replace(view.cloud, coord=coord / spacing, normal=normal), neighbour=neighbour)


def tilt(rng: np.random.Generator) -> np.ndarray:
    return Rotation.from_rotvec([*rng.normal(0, _TILT, 2), 0]).as_matrix() @ turn(rng.uniform(0, 2 * np.pi))


def tumble(rng: np.random.Generator) -> np.ndarray:
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def posed(view: View, rotation: np.ndarray, rng: np.random.Generator) -> View:
    """An upright view, bent, mirrored, stretched, recoloured and then rotated."""
    coord, size = view.cloud.coord, radius(view.cloud.coord)
    phase = coord @ rng.normal(0, 1.2 / size, (3, 4)) + rng.uniform(0, 2 * np.pi, 4)
    coord = coord + np.sin(phase, dtype=np.float32) @ rng.normal(0, _BEND * size, (4, 3))
    stretch = np.exp(rng.uniform(-_STRETCH, _STRETCH, 3) + rng.uniform(-_SCALE, _SCALE))
    matrix = rotation * stretch @ turn(rng.uniform(0, 2 * np.pi), mirror=rng.random() < 0.5)
    cloud = mapped(replace(view.cloud, coord=coord - coord.mean(axis=0)), matrix, rng.uniform(-1, 1, 3))
    return replace(view, cloud=_with_varied_inputs(cloud, rng), up=rotation[:, 2])


def _with_varied_inputs(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """Another light and camera, a slower or faster plant, and sometimes no colour, normals or age at all."""
    if cloud.color is not None:
        gain = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.05, 3))
        cloud = replace(cloud, color=(cloud.color * gain + rng.normal(0, 0.03)).clip(0, 1))
    if cloud.age is not None:
        cloud = replace(cloud, age=cloud.age * np.exp(rng.normal(0, _AGE_SPREAD)))
    withheld: dict = {name: None for name in OPTIONAL if rng.random() < _WITHHELD_SHARE}
    return replace(cloud, **withheld)
