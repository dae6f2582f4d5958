"""The transformer that refines the queries of one cloud."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept.nn import Linear

_PRIOR_SCALE = 2.0  # spacings; centres that are closer than this count as one place
_PRIOR_PEAK, _PRIOR_SLOPE = 3.0, 2.0  # before training


@dataclass(frozen=True)
class Sites:
    """Some of a cloud's points, or one of its levels."""

    place: Tensor  # where each lies, or with guidance where it puts the centre of its instance
    mask_feat: Tensor
    feat: Tensor  # the backbone's

    def __getitem__(self, rows: Tensor | slice) -> Sites:
        return Sites(self.place[rows], self.mask_feat[rows], self.feat[rows])


class Layer(nn.Module):
    """Masked cross-attention to one level, self-attention and a feed-forward block, each followed by a norm."""

    def __init__(self, in_channels: int, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.squeeze = Linear(in_channels, width)
        self.to_level, self.to_queries = (nn.MultiheadAttention(width, heads) for _ in range(2))
        self.feed_forward = _mlp(width, hidden)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, query: Tensor, query_code: Tensor, feat: Tensor, code: Tensor, inside: Tensor) -> Tensor:
        query = self.norms[0](query + self.cross_attention(query + query_code, feat, code, inside))
        placed = query + query_code
        query = self.norms[1](query + self.to_queries(placed, placed, query, need_weights=False)[0])
        return self.norms[2](query + self.feed_forward(query))

    def cross_attention(self, query: Tensor, feat: Tensor, code: Tensor, inside: Tensor) -> Tensor:
        """Each query reads the sites inside its mask, or all if its mask is empty."""
        value, hidden = self.squeeze(feat), ~inside & inside.any(dim=1, keepdim=True)
        return self.to_level(query, value + code, value, attn_mask=hidden, need_weights=False)[0]


class Decoder(nn.Module):
    """One layer for each level, from coarse to fine. Every round runs the same layers."""

    frequencies: Tensor

    def __init__(
        self, channels: int, level_channels: Sequence[int], width: int, heads: int, hidden: int, rounds: int,
        guided: bool,
    ) -> None:  # fmt: skip
        super().__init__()
        self.rounds, self.guided = rounds, guided
        self.register_buffer("frequencies", 2 * torch.pi * torch.randn(3, width // 2))
        self.to_query_code = nn.Sequential(*_mlp(width, width), nn.ReLU())
        self.layers = nn.ModuleList(Layer(each, width, heads, hidden) for each in level_channels)
        self.norm = nn.LayerNorm(width)
        self.to_mask = _mlp(width, width)
        self.to_class = Linear(width, 2)  # no instance, or one
        if guided:
            self.to_query = Linear(channels, width)
            self.to_prior = Linear(width, 2)
            nn.init.zeros_(self.to_prior.weight)

    def forward(self, seeds: Sites, points: Sites, levels: Sequence[Sites], box: Tensor) -> tuple[Tensor, Tensor]:
        """Mask logits (P x Q x N) and class logits (P x Q x 2), before the first layer and after each."""
        query = self.to_query(seeds.feat) if self.guided else torch.zeros_like(seeds.mask_feat)
        place, codes = seeds.place.detach(), [self._fourier(level.place, box) for level in levels]
        states = [self.norm(query)]
        masks = [self.mask_logits(states[-1], place, points)]
        for layer, level, code in list(zip(self.layers, levels, codes, strict=True)) * self.rounds:
            with torch.no_grad():
                inside = self.mask_logits(states[-1], place, level) > 0
                if self.guided:
                    place = F.normalize(masks[-1].sigmoid().square() + 1e-9, p=1, dim=1) @ points.place
            query = layer(query, self.to_query_code(self._fourier(place, box)), level.feat, code, inside)
            states.append(self.norm(query))
            masks.append(self.mask_logits(states[-1], place, points))
        return torch.stack(masks), self.to_class(torch.stack(states))

    def mask_logits(self, state: Tensor, place: Tensor, sites: Sites) -> Tensor:
        """Q x N. The product is linear, so a level's pooled features give the pooled logits."""
        logits = self.to_mask(state) * state.shape[1] ** -0.5 @ sites.mask_feat.T
        if not self.guided:
            return logits
        peak, slope = self.to_prior(state).T[..., None]
        near, far = place / _PRIOR_SCALE, sites.place / _PRIOR_SCALE
        squared = torch.addmm(near.square().sum(dim=1, keepdim=True) + far.square().sum(dim=1), near, far.T, alpha=-2)
        return logits + (_PRIOR_PEAK + peak) - F.softplus(_PRIOR_SLOPE + slope) * (1 + squared.relu()).log()

    def _fourier(self, place: Tensor, box: Tensor) -> Tensor:
        angles = (place.detach() - box[0]) / (box[1] - box[0]).clamp(min=1) @ self.frequencies
        return torch.cat([angles.sin(), angles.cos()], dim=1)


def _mlp(width: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(Linear(width, hidden), nn.ReLU(), Linear(hidden, width))
