"""The `affinity` head: do these two points belong to the same organ?"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept.interfaces import Backbone, Features, Head
from plantcept.nn import Linear, batch_organs, has_known_organ, segment_mean
from plantcept.ops.dense.pair_scores import pair_scores
from plantcept.ops.geometry.link_geometry import link_geometry, soft_length
from plantcept.point import Point

_LINK_WEIGHT, _CENTRE_WEIGHT = 3.0, 1.2
_BORDER_WEIGHT = 2.0  # of a short link between two organs, since there are few of them
_LONG_WEIGHT = 2.5  # of a link to a landmark, since those decide whether large pieces are merged
# The share of the links that a step trains on. It takes every short one across a border.
_DRAWN_WITHIN, _DRAWN_APART = 0.1, 0.25


class AffinityHead(nn.Module, Head):
    """Scores each point's links to its neighbours and to its landmarks.

    Short links find sharp borders. Long ones settle whether two pieces are one organ where the border between
    them is vague. Each point also guesses its organ's centre, and a link is told how far apart the guesses are.
    """

    provides = ("link", "affinity")
    averaged = ("affinity",)
    postprocessor = "affinity"

    def __init__(self, backbone: Backbone, width: int = 64) -> None:
        super().__init__()
        self.to_centre = Linear(backbone.out_channels, 3)
        self.ends = Linear(backbone.out_channels, 3 * width)
        self.geometry = nn.Linear(8, width, bias=False)
        self.verdict = nn.Linear(width, 1)
        with torch.no_grad():
            self.to_centre.weight *= 0.1

    def forward(self, features: Features, point: Point) -> dict[str, Tensor]:
        link = torch.cat([point.neighbour, point.landmark], dim=1)
        starts = torch.arange(len(link), device=link.device).repeat_interleave(link.shape[1])
        logits = self._logits(
            features.feat, self.to_centre(features.feat), point, torch.stack([starts, link.flatten()])
        )
        return {"link": link, "affinity": logits.sigmoid().view(link.shape)}

    def loss(self, features: Features, point: Point) -> Tensor:
        in_organ = point.instance >= 0
        to_centre = self.to_centre(features.feat)
        if not in_organ.any():
            return 0 * to_centre.sum()
        organ = batch_organs(point)
        size = torch.bincount(organ)
        # Scores count a small leaf as much as a large one, so its points weigh more.
        weight = size[organ].rsqrt() * in_organ
        weight *= in_organ.sum() / weight.sum()

        centre = segment_mean(point.coord, organ, len(size)).index_select(0, organ)
        centre_loss = (soft_length(_columns(to_centre) - _shortened(_columns(centre - point.coord))) * weight).mean()
        pairs, same, pair_weight = _draw_links(point, organ, weight)
        logits = self._logits(features.feat, to_centre, point, pairs)
        link_loss = F.binary_cross_entropy_with_logits(logits, same.to(logits.dtype), pair_weight, reduction="sum")
        return _LINK_WEIGHT * link_loss / point.neighbour.numel() + _CENTRE_WEIGHT * centre_loss

    def _logits(self, feat: Tensor, to_centre: Tensor, point: Point, pairs: Tensor) -> Tensor:
        rows = self.ends(feat).view(len(feat), 3, -1)
        geometry = link_geometry(point.coord, to_centre.detach(), pairs)
        return pair_scores(rows, pairs, geometry, self.geometry.weight.T, self.verdict.weight[0]) + self.verdict.bias


def _draw_links(point: Point, organ: Tensor, weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Some links at random, whether each lies within an organ, and weights that keep their sum unbiased."""
    link, neighbours = torch.cat([point.neighbour, point.landmark], dim=1), point.neighbour.shape[1]
    apart = organ.take(link) != organ[:, None]
    apart_chance = torch.where(torch.arange(link.shape[1], device=link.device) < neighbours, 1.0, _DRAWN_APART)
    chance = torch.where(apart, apart_chance, (_DRAWN_WITHIN * weight[:, None]).clamp(max=1))
    drawn = torch.nonzero((torch.rand_like(chance) < chance).flatten())[:, 0]
    starts, ends, apart = drawn // link.shape[1], link.take(drawn), apart.take(drawn)

    is_short = drawn % link.shape[1] < neighbours
    importance = weight.take(starts) * torch.where(apart & is_short, _BORDER_WEIGHT, 1.0)
    # Links between an organ and the rest count too: a stem point taken for leaf must not bridge two leaves.
    in_organ, known = organ > 0, has_known_organ(point)
    importance = torch.where(in_organ.take(starts) & in_organ.take(ends), importance, 1.0)
    importance *= torch.where(is_short, 1.0, _LONG_WEIGHT) * (known.take(starts) & known.take(ends))
    return torch.stack([starts, ends]), ~apart, importance / chance.take(drawn)


def _columns(vectors: Tensor) -> Tensor:
    """3 x N, since torch vectorises along the last axis."""
    return vectors.T.contiguous()


def _shortened(vectors: Tensor) -> Tensor:
    """To about the square root of their length, so that a long leaf's far centre does not swamp the loss."""
    length = soft_length(vectors)
    return vectors / length * ((0.25 + length).sqrt() - 0.5)
