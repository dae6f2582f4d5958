"""Learned walks over a cloud's graph, and how the points read the curves that they trace."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import Linear, group, is_padding, mlp

SLOPE = 0.2


class CurveGrouping(nn.Module):
    """In each cloud, `count` walks of `length` steps, from the points that a gate scores highest."""

    def __init__(self, channels: int, count: int, length: int) -> None:
        super().__init__()
        self.count, self.length = count, length
        self.gate = Linear(channels, 1, bias=False)
        self.agent = mlp(2 * channels, 1, slope=1)
        self.momentum = mlp(2 * channels, 2, slope=1)

    def forward(self, feat: Tensor, level: Point) -> tuple[Tensor, Tensor]:
        """The features along the curves (B x count x length x C), and their rows (B * count x 1 + length)."""
        score = self.gate(feat)
        feat = feat * score.sigmoid()
        # A walk never stands still, even in a cloud so small that its graph is padded with the points themselves.
        others = torch.where(is_padding(level.graph), level.graph[:, 1:2], level.graph)[:, 1:]
        path = [torch.cat([span.start + self._starts(score[span, 0]) for span in level.spans()])]
        state = feat.index_select(0, path[0])
        curve: list[Tensor] = []
        for _ in range(self.length):
            rows = others[path[-1]]
            options = group(feat, rows)
            if curve:
                shares = self.momentum(torch.cat([curve[-1], state], dim=1)).softmax(dim=1)
                state = torch.lerp(state, curve[-1], shares[:, :1])
            logits = self.agent(torch.cat([options, state[:, None].expand_as(options)], dim=2))[..., 0]
            if curve:
                logits = logits * crossover_suppression(state, curve[-1], options)
            choice, soft = logits.argmax(dim=1, keepdim=True), logits.softmax(dim=1)
            # The step is hard, and its gradient is the softmax's.
            hard = torch.zeros_like(soft).scatter_(1, choice, 1) + (soft - soft.detach())
            curve.append((options * hard[..., None]).sum(dim=1))
            path.append(rows.gather(1, choice)[:, 0])
        return torch.stack(curve, dim=1).unflatten(0, (-1, self.count)), torch.stack(path, dim=1)

    def _starts(self, score: Tensor) -> Tensor:
        """A cloud with too few points uses them in turn."""
        best = score.topk(min(self.count, len(score))).indices
        return best[torch.arange(self.count, device=score.device) % len(best)]


@torch.no_grad()
def crossover_suppression(state: Tensor, current: Tensor, options: Tensor) -> Tensor:
    """1 for a step that turns by up to a right angle in feature space, falling to 0 for one that turns back."""
    return (1 + F.cosine_similarity((current - state)[:, None], options - current[:, None], dim=2)).clamp(0, 1)


class CurveAggregation(nn.Module):
    """Each point attends to its cloud's curves, once pooled along their length and once pooled across them."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.importance = Linear(channels, 1, bias=False)
        self.query = Linear(channels, half, bias=False)
        self.keys = nn.ModuleList(Linear(channels, half, bias=False) for _ in range(2))
        self.values = nn.ModuleList(Linear(half, half, bias=False) for _ in range(2))
        self.merge = mlp(2 * half, channels, slope=1)

    def forward(self, feat: Tensor, curves: Tensor, level: Point) -> Tensor:
        importance, queries, answers = self.importance(curves), self.query(feat).split(level.sizes()), []
        for axis, to_keys, to_values in zip((2, 1), self.keys, self.values, strict=True):
            keys = to_keys((curves * importance.softmax(dim=axis)).sum(dim=axis))
            answers.append(torch.cat(list(map(_attend, queries, keys, to_values(keys)))))
        return F.leaky_relu(feat + self.merge(torch.cat(answers, dim=1)), SLOPE)


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    # With the points along the last axis, the softmax over a few keys is vectorised.
    return (values.T @ (keys @ queries.T).softmax(dim=0)).T
