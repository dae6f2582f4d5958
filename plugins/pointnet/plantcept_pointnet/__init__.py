"""PointNet for semantic segmentation (Qi et al. 2017)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import Linear, MLPTail, cloud_max, mlp, product


class TNet(nn.Module):
    """Predicts a square matrix of this `size` for each cloud. It starts as the identity."""

    def __init__(self, in_channels: int, size: int, widths: Sequence[int], hidden: Sequence[int]) -> None:
        super().__init__()
        self.size = size
        self.per_point, self.per_cloud = mlp(in_channels, *widths), nn.Sequential()
        for before, after in pairwise([widths[-1], *hidden]):
            # A batch has too few clouds to give statistics for batch normalisation.
            self.per_cloud.extend([Linear(before, after), nn.LayerNorm(after), nn.ReLU()])
        self.to_matrix = Linear(hidden[-1], size**2)
        nn.init.zeros_(self.to_matrix.weight)
        nn.init.zeros_(self.to_matrix.bias)

    def forward(self, feat: Tensor, point: Point) -> Tensor:
        change = self.to_matrix(self.per_cloud(cloud_max(self.per_point(feat), point)))
        return change.view(-1, self.size, self.size) + torch.eye(self.size, device=feat.device)


class PointNet(nn.Module, Backbone):
    """Gives each point its own features and its cloud's maximum, after aligning first positions and then features.

    `encoder` ends with the width of the maximum, and begins with that of the aligned features.
    """

    small: ClassVar[Mapping[str, Any]] = {"encoder": (32, 64, 256), "hidden": (128, 64), "decoder": (128, 128, 64)}

    def __init__(
        self,
        in_channels: int,
        encoder: Sequence[int] = (64, 128, 1024),
        hidden: Sequence[int] = (512, 256),
        decoder: Sequence[int] = (512, 256, 128),
        regulariser: float = 0.001,
    ) -> None:
        super().__init__()
        self.regulariser, self.out_channels = regulariser, decoder[-1]
        local, pooled = encoder[0], encoder[-1]
        self.input_transform = TNet(3 + in_channels, 3, encoder, hidden)
        self.first = mlp(3 + in_channels, local)
        self.feature_transform = TNet(local, local, encoder, hidden)
        self.to_pooled = mlp(*encoder[:-1]).extend(mlp(*encoder[-2:], slope=1))
        self.joined = Linear(pooled + local, decoder[0], bias=False)
        self.last = MLPTail(decoder)

    def forward(self, point: Point) -> Features:
        radius = cloud_max(point.coord.norm(dim=1, keepdim=True), point).clamp(min=1)
        coord = point.coord / radius[point.batch]
        coord = _transformed(coord, self.input_transform(torch.cat([coord, point.feat], dim=1), point), point)
        feat = self.first(torch.cat([coord, point.feat], dim=1))
        matrices = self.feature_transform(feat, point)
        local = _transformed(feat, matrices, point)
        feat = self.last(self.join(cloud_max(self.to_pooled(local), point), local, point))
        return Features(feat, losses={"orthogonality": self.regulariser * orthogonality_gap(matrices)})

    def join(self, pooled: Tensor, local: Tensor, point: Point) -> Tensor:
        """A linear map of [pooled, local] for each point. A cloud's part is mapped once."""
        from_pooled, from_local = self.joined.weight.T.tensor_split([pooled.shape[1]])
        return product(local, from_local, (pooled @ from_pooled).index_select(0, point.batch))


def orthogonality_gap(matrices: Tensor) -> Tensor:
    """The mean Frobenius norm of A Aᵀ - I."""
    return torch.linalg.matrix_norm(
        matrices @ matrices.mT - torch.eye(matrices.shape[1], device=matrices.device)
    ).mean()


def _transformed(feat: Tensor, matrices: Tensor, point: Point) -> Tensor:
    return torch.cat(list(map(product, feat.split(point.sizes()), matrices)))
