"""PointNet++ as it is usually written in plain PyTorch, with the weights of a `pointnet2` backbone.

Clouds are stacked as B x N x C. Sampling is a Python loop, searches sort dense distance matrices, and the MLPs are
1 x 1 convolutions on every member of every group.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn


class PlainPointNet2(nn.Module):
    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        self.balls = [down.balls for down in backbone.down]
        self.down = nn.ModuleList(
            nn.ModuleList(_convolutions([scale.first, *scale.rest], 2) for scale in down.scales)
            for down in backbone.down
        )
        self.up = nn.ModuleList(_convolutions([up.first, *up.rest], 1) for up in backbone.up)
        self.last = nn.Sequential(*_convolutions(list(backbone.last[:-1]), 1), backbone.last[-1])

    def forward(self, coord: Tensor, feat: Tensor) -> Tensor:
        coords, feats = [coord], [feat]
        for scales, balls in zip(self.down, self.balls, strict=True):
            coord, feat, parts = coords[-1], feats[-1], []
            centres = _take(coord, _farthest(coord, -(-coord.shape[1] // 4)))
            for layers, (radius, members) in zip(scales, balls, strict=True):
                rows = _ball(coord, centres, radius, members)
                offsets = (_take(coord, rows) - centres[:, :, None]) / balls[-1][0]
                groups = torch.cat([offsets, _take(feat, rows)], dim=3).permute(0, 3, 1, 2)
                parts.append(layers(groups).max(dim=3).values.mT)
            coords.append(centres)
            feats.append(torch.cat(parts, dim=2))
        for level in reversed(range(len(self.up))):
            squared, rows = (each[..., :3] for each in _squared(coords[level], coords[level + 1]).sort(dim=2))
            weight = 1 / (squared.clamp(min=0) + 1e-8)
            feat = (_take(feats[level + 1], rows) * (weight / weight.sum(dim=2, keepdim=True))[..., None]).sum(dim=2)
            feats[level] = self.up[level]((torch.cat([feats[level], feat], dim=2) if level else feat).mT).mT
        return self.last(feats[0].mT).mT


def _convolutions(layers: list[nn.Module], axes: int) -> nn.Sequential:
    convolution, norm = (nn.Conv1d, nn.BatchNorm1d) if axes == 1 else (nn.Conv2d, nn.BatchNorm2d)
    plain = nn.Sequential()
    for linear, own_norm in zip(layers[::2], layers[1::2], strict=True):
        plain.extend([convolution(*linear.weight.shape[::-1], 1, bias=False), norm(len(linear.weight)), nn.ReLU()])
        plain[-3].weight.data.copy_(linear.weight.view_as(plain[-3].weight))
        plain[-2].load_state_dict(own_norm.state_dict())
    return plain


def _take(values: Tensor, rows: Tensor) -> Tensor:
    return values[torch.arange(len(values)).view(-1, *[1] * (rows.ndim - 1)), rows]


def _squared(queries: Tensor, coord: Tensor) -> Tensor:
    return queries.square().sum(dim=2)[:, :, None] + coord.square().sum(dim=2)[:, None] - 2 * queries @ coord.mT


def _farthest(coord: Tensor, count: int) -> Tensor:
    start = coord.mean(dim=1, keepdim=True)
    for _ in range(3):  # plantcept begins at an end of the longest chord
        row = (coord - start).square().sum(dim=2).argmax(dim=1, keepdim=True)
        start = _take(coord, row)
    gap, rows = torch.full(coord.shape[:2], torch.inf), []
    for _ in range(count):
        rows.append(row)
        gap = torch.minimum(gap, (coord - _take(coord, row)).square().sum(dim=2))
        row = gap.argmax(dim=1, keepdim=True)
    return torch.cat(rows, dim=1)


def _ball(coord: Tensor, centres: Tensor, radius: float, members: int) -> Tensor:
    outside = coord.shape[1]
    rows = torch.where(_squared(centres, coord) > radius**2, outside, torch.arange(outside))
    rows = rows.sort(dim=2).values[..., torch.arange(members).clamp(max=outside - 1)]
    return torch.where(rows == outside, rows[..., :1], rows)
