"""Moves between a batch's finer and coarser levels, and between its points and its clouds."""

from __future__ import annotations

import torch
from torch import Tensor

from plantcept.ops.conv.voxels import Voxels
from plantcept.ops.pooling.grouping import group, member_max, neighbour_sum
from plantcept.ops.pooling.segments import segment_mean
from plantcept.ops.search.batched import is_padding, knn
from plantcept.point import Point


def grid_pool(point: Point, size: float) -> tuple[Point, Tensor]:
    """One point at the mean of each occupied cell, and each point's cell. A grid starts at its cloud's corner."""
    corner = -cloud_max(-point.coord, point)
    voxels, cell = Voxels.of(((point.coord - corner[point.batch]) / size).long(), point.batch)
    return Point.of(segment_mean(point.coord, cell, len(voxels)), voxels.batch), cell


def offsets(point: Point, rows: Tensor, centres: Point | None = None) -> Tensor:
    """M x K x 3: where the members of each group lie from its centre. Without `centres`, each point is one."""
    return group(point.coord, rows, (point if centres is None else centres).coord)


def edge_geometry(point: Point, rows: Tensor, position: Tensor, unit: float) -> Tensor:
    """N x K x 10: [p_i, p_j] as `position` gives them, and [p_j - p_i, |p_j - p_i|] in `unit`s."""
    offset = offsets(point, rows) / unit
    own, length = position[:, None].expand_as(offset), offset.norm(dim=2, keepdim=True)
    return torch.cat([own, group(position, rows), offset, length], dim=2)


def interpolate(feat: Tensor, coarse: Point, fine: Point, power: int = 2) -> Tensor:
    """The features of `coarse` at the points of `fine`: the three nearest, weighted by 1 / distance ** power."""
    rows, weight = interpolation(coarse, fine, power)
    return neighbour_sum(feat, rows, weight)[:, 0]


def interpolation(coarse: Point, fine: Point, power: int = 2) -> tuple[Tensor, Tensor]:
    """The rows and weights of `interpolate`, as `neighbour_sum` takes them, for a network that uses them again."""
    rows = knn(coarse, 3, fine)
    weight = ~is_padding(rows) / (offsets(coarse, rows, fine).norm(dim=2) ** power + 1e-8)
    return rows, (weight / weight.sum(dim=1, keepdim=True))[..., None]


def cloud_max(feat: Tensor, point: Point) -> Tensor:
    """B x C, the largest of each channel in each cloud."""
    return torch.cat([member_max(part[None]) for part in feat.split(point.sizes())])


def cloud_mean(feat: Tensor, point: Point) -> Tensor:
    return torch.stack([part.mean(dim=0) for part in feat.split(point.sizes())])
