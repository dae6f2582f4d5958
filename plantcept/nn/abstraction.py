"""The set abstraction of PointNet++, on which many point networks build."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor, nn

from plantcept.nn.dense import MLPTail
from plantcept.ops.dense.products import product
from plantcept.ops.pooling.grouping import group
from plantcept.point import Point


class GroupLinear(nn.Linear):
    """A linear map of [p_j - p_i, f_j] for each member j of each group i, as M x K x C.

    Being linear, it is applied to each point once, before the points are grouped.
    """

    def __init__(self, in_channels: int, out_channels: int, unit: float = 1.0) -> None:
        super().__init__(3 + in_channels, out_channels, bias=False)
        self.unit = unit  # of the offsets, in spacings

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:  # type: ignore[override]
        from_coord, from_feat = self.weight[:, :3].T / self.unit, self.weight[:, 3:].T
        mapped = product(point.feat, from_feat, product(point.coord, from_coord))
        return group(mapped, rows, product(centres.coord, from_coord))


class SetAbstraction(nn.Module):
    """The maximum, over each group, of an MLP of [p_j - p_i, f_j]. Offsets are in `unit`s."""

    def __init__(self, in_channels: int, widths: Sequence[int], unit: float = 1.0) -> None:
        super().__init__()
        self.first = GroupLinear(in_channels, widths[0], unit)
        self.rest = MLPTail(widths)

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:
        return self.rest(self.first(point, rows, centres), pooled=True)
