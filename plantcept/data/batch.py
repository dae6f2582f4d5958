"""The one place where a `Cloud` becomes a `Point`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from plantcept.cloud import Cloud, OrganClass
from plantcept.data.classes import organ_numbers
from plantcept.data.features import point_features, unit_normals
from plantcept.data.view import View
from plantcept.point import IGNORE, Point


def collate(views: Sequence[View], inputs: Sequence[str], voxel: float) -> Point:
    """A batch without labels."""
    ends = np.cumsum([len(view.cloud) for view in views])
    starts = np.r_[0, ends[:-1]]
    coords = [torch.from_numpy(view.cloud.coord).float() for view in views]
    cells = [torch.floor(coord / voxel).long().numpy() for coord in coords]
    return Point(
        coord=torch.cat(coords),
        grid_coord=_joined([cell - cell.min(axis=0) for cell in cells]),
        feat=_joined([point_features(view.cloud, view.neighbour, inputs) for view in views]),
        neighbour=_joined([view.neighbour + start for view, start in zip(views, starts, strict=True)]),
        landmark=_joined([view.landmark + start for view, start in zip(views, starts, strict=True)]),
        offset=torch.from_numpy(ends),
        grid_size=voxel,
        **{name: _joined([make(view.cloud) for view in views]) for name, make in _SIGNALS.items() if name in inputs},
    )


def add_labels(point: Point, views: Sequence[View], classes: Sequence[OrganClass]) -> Point:
    """Add the training targets, with the user's class ids turned into indices of `classes`."""
    segments = []
    for view in views:
        segment = np.full(len(view.cloud), IGNORE)
        for index, organ_class in enumerate(classes):
            segment[view.cloud.segment == organ_class.id] = index
        segments.append(segment)
    up = np.array([view.up for view in views], dtype=np.float32)
    return Point(
        point,
        segment=_joined(segments),
        instance=_joined([organ_numbers(view.cloud) for view in views]),
        up=torch.from_numpy(up),
    )


def _color(cloud: Cloud) -> np.ndarray:
    """N x 3 float32, with zeros for what the scan lacks."""
    if cloud.color is None:
        return np.zeros((len(cloud), 3), np.float32)
    return np.nan_to_num(cloud.color.astype(np.float32), posinf=0, neginf=0)


_SIGNALS = {"color": _color, "normal": unit_normals}


def _joined(parts: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.from_numpy(np.concatenate(parts))
