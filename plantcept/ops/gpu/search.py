"""The searches of `plantcept.ops.search.batched`, by Triton. Each is one launch for the whole batch."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from plantcept.ops.gpu import search_kernels
from plantcept.point import Point

_QUERIES, _POINTS = 32, 16  # that one warp measures against each other at once
_SAMPLED_POINTS, _SAMPLING_WARPS = 2048, 16


def farthest_rows(point: Point, counts: Sequence[int]) -> Tensor:
    coord, offset = _operands(point)
    gaps = coord.new_full((len(coord),), torch.inf)
    rows, ends = offset.new_empty(sum(counts)), offset.new_tensor(list(accumulate(counts)))
    with torch.cuda.device_of(coord):
        search_kernels.farthest[(len(counts),)](
            coord, offset, gaps, rows, ends, _SAMPLED_POINTS, num_warps=_SAMPLING_WARPS
        )
    return rows[rows >= 0]


def knn(point: Point, count: int, queries: Point) -> Tensor:
    return _searched(search_kernels.nearest, point, count, queries, SLOTS=max(16, 1 << (count - 1).bit_length()))


def ball_query(point: Point, radius: float, count: int, queries: Point) -> Tensor:
    reach = point.coord.new_full((1,), float(radius) ** 2, dtype=torch.float64)  # a plain number would be float32
    return _searched(search_kernels.within, point, count, queries, reach=reach)


def _searched(kernel: Any, point: Point, count: int, queries: Point, **own: object) -> Tensor:
    clouds, rows = len(point.offset), point.coord.new_empty(len(queries.coord), count, dtype=torch.long)
    if len(queries.offset) != clouds:
        raise ValueError(f"{len(queries.offset)} clouds of queries do not fit {clouds} of points")
    programs = len(rows) // _QUERIES + clouds  # enough for clouds of any sizes, which only the device knows
    tensors = *_operands(point), *_operands(queries), rows
    with torch.cuda.device_of(rows):
        kernel[(programs,)](*tensors, clouds, count, QUERIES=_QUERIES, POINTS=_POINTS, num_warps=1, **own)
    return rows


def _operands(point: Point) -> tuple[Tensor, Tensor]:
    return point.coord.detach().double().contiguous(), point.offset.contiguous()
