"""The one place where a `Cloud` becomes a `Point`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from plantcept.cloud import OrganClass
from plantcept.data.point_features import input_features, plain_color, unit_normals
from plantcept.data.tensor_view import TensorView
from plantcept.data.view import View
from plantcept.point import Point

_SIGNALS = {"color": plain_color, "normal": unit_normals}


def collate(
    views: Sequence[View],
    inputs: Sequence[str],
    voxel: float,
    least: int = 1,
    classes: Sequence[OrganClass] | None = None,
) -> Point:
    """A batch on the host. With `classes` it has labels, and the user's class ids become indices of those."""
    return joined([TensorView.of(view, classes) for view in views], inputs, voxel, least)


def joined(views: Sequence[TensorView], inputs: Sequence[str], voxel: float, least: int = 1) -> Point:
    """A batch on the device of the views, with their labels if they have any. It never waits for that device.

    A view of fewer than `least` points is filled up by repeating them.
    """
    views = [view.repeated_to(least) for view in views]
    sizes = [len(view) for view in views]
    ends = np.cumsum(sizes, dtype=np.int64)
    starts = (ends - sizes).tolist()
    columns = torch.cat([view.coord.T for view in views], dim=1).float()
    cells = (columns / voxel).floor_()
    for own in cells.split(sizes, dim=1):
        own -= own.amin(dim=1, keepdim=True)
    neighbour = _batch_rows([view.neighbour for view in views], starts)
    return Point(
        coord=columns.T.contiguous(),
        grid_coord=cells.T.long().contiguous(),
        feat=input_features(views, neighbour, inputs),
        neighbour=neighbour,
        landmark=_batch_rows([view.landmark for view in views], starts),
        offset=views[0].beside(ends),
        grid_size=voxel,
        **{name: torch.cat(list(map(make, views))).float() for name, make in _SIGNALS.items() if name in inputs},
        **({} if views[0].segment is None else _labels(views)),
    )


def _batch_rows(tables: Sequence[Tensor], starts: Sequence[int]) -> Tensor:
    rows = torch.cat(list(tables))
    for own, start in zip(rows.tensor_split(starts[1:])[1:], starts[1:], strict=True):
        own += start
    return rows.long()


def _labels(views: Sequence[TensorView]) -> dict[str, Tensor]:
    labels = {name: torch.cat([getattr(view, name) for view in views]).long() for name in ("segment", "instance")}
    labels["counted"] = counted = views[0].beside(np.array(views[0].counted))
    if any(view.allowed is not None for view in views):
        labels["allowed"] = torch.cat(
            [counted.new_zeros(len(view), len(counted)) if view.allowed is None else view.allowed for view in views]
        )
    return labels | {"up": views[0].beside(np.array([view.up for view in views], np.float32))}
