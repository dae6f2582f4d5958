"""The `mask3d` head."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.interfaces import Backbone, Features, Head
from plantcept.nn import Linear, batch_organs, farthest_points, has_known_organ, knn, segment_mean
from plantcept_mask3d.decoder import Decoder, Sites
from plantcept_mask3d.matching import set_loss

_OFFSET_UNIT = 4.0  # spacings
_CENTRE_WEIGHT = 10.0
_BACKGROUND_CHANCE = 0.2  # of being drawn for the loss, against a point of an instance


class Mask3D(nn.Module, Head):
    """Gives each point's `mask` probability for every query, and each cloud's `mask_score` for every query.

    If it is `guided`, each point guesses whether it is of an instance and where that one's centre is, and the queries
    start from those guesses. That default is our own variant, and not the published Mask3D. The sizes suit a CPU.
    """

    provides = ("mask", "mask_score")
    joined = provides  # each turned copy of a scan has queries of its own
    postprocessor = "masks"
    needs_levels = True

    def __init__(
        self,
        backbone: Backbone,
        queries: int = 64,
        width: int = 64,
        heads: int = 4,
        hidden: int = 128,
        levels: int = 3,
        rounds: int = 1,
        loss_points: int = 1024,
        guided: bool = True,
    ) -> None:
        super().__init__()
        if min(queries, width, heads, hidden, levels, rounds) < 1 or loss_points < 0:
            raise ValueError("sizes must be positive")
        if width % 2 or width % heads:
            raise ValueError("width must be even, and a multiple of heads")
        self.queries, self.levels, self.loss_points = queries, levels, loss_points
        channels, level_channels = backbone.out_channels, backbone.level_channels[::-1][:levels]
        self.to_mask_feat = Linear(channels, width)
        self.decoder = Decoder(channels, level_channels, width, heads, hidden, rounds, guided)
        self.guide = Linear(channels, 4) if guided else None

    def forward(self, features: Features, point: Point) -> dict[str, Tensor]:
        mask = features.feat.new_zeros(len(point.coord), self.queries)
        score = features.feat.new_zeros(len(point.offset), self.queries)
        points, belonging = self._points(features, point)
        for cloud, (span, seeds, levels, box) in enumerate(self._clouds(features, point, points, belonging)):
            masks, classes = self.decoder(points[seeds], points[span], levels, box)
            mask[span, : len(seeds)], score[cloud, : len(seeds)] = masks[-1].T.sigmoid(), classes[-1].softmax(1)[:, 1]
        return {"mask": mask, "mask_score": score}

    def loss(self, features: Features, point: Point) -> Tensor:
        points, belonging = self._points(features, point)
        is_member = point.instance >= 0
        if not is_member.any():
            return 0 * points.mask_feat.sum()
        is_known = has_known_organ(point)
        chance, guided = torch.where(is_member, 1.0, _BACKGROUND_CHANCE) * is_known, self.guide is not None
        losses, counts = [], []
        for span, seeds, levels, box in self._clouds(features, point, points, belonging):
            if len(rows := span.start + self._drawn(chance[span])):
                masks, classes = self.decoder(points[seeds], points[rows], levels, box)
                losses.append(len(rows) * set_loss(masks, classes, point.instance[rows], is_known[seeds], guided))
                counts.append(len(rows))
        loss = torch.stack(losses).sum() / sum(counts)
        if not guided:
            return loss
        loss = loss + F.binary_cross_entropy_with_logits(belonging[is_known], is_member[is_known].to(belonging.dtype))
        return loss + _CENTRE_WEIGHT * _centre_loss(points.place, point)

    def _points(self, features: Features, point: Point) -> tuple[Sites, Tensor]:
        """All points, and the logit that each is of an instance."""
        place, belonging = point.coord, point.coord.new_ones(len(point.coord))
        if self.guide is not None:
            guess = self.guide(features.feat)
            place, belonging = place + _OFFSET_UNIT * guess[:, :3], guess[:, 3]
        return Sites(place, self.to_mask_feat(features.feat), features.feat), belonging

    def _clouds(
        self, features: Features, point: Point, points: Sites, belonging: Tensor
    ) -> Iterator[tuple[slice, Tensor, list[Sites], Tensor]]:
        """Each cloud's rows, the rows of its queries, its levels from coarse to fine, and its bounding box."""
        levels = [(pooled(points, point, level), level.spans()) for level in features.levels[::-1][: self.levels]]
        for cloud, span in enumerate(point.spans()):
            seeds = span.start + self._seeds(point.coord[span], belonging[span])
            box = torch.stack(point.coord[span].aminmax(dim=0))
            yield span, seeds, [level[spans[cloud]] for level, spans in levels], box

    def _seeds(self, coord: Tensor, belonging: Tensor) -> Tensor:
        """Farthest-point sampling among the points that seem to be of an instance, or else the likeliest."""
        count = min(max(int((belonging > 0).sum()), self.queries), len(coord))
        rows = belonging.topk(count).indices.sort().values
        candidates = Point.of(coord[rows], torch.zeros_like(rows))
        return rows[farthest_points(candidates, (self.queries - 0.5) / count).rows]

    def _drawn(self, chance: Tensor) -> Tensor:
        rows = torch.nonzero(chance)[:, 0]
        return rows[torch.multinomial(chance[rows], self.loss_points)] if 0 < self.loss_points < len(rows) else rows


def pooled(points: Sites, point: Point, level: Point) -> Sites:
    """A level, whose sites take the mean place and mask features of the points that are nearest to them."""
    site, count = knn(level, 1, point)[:, 0], len(level.coord)
    shift = segment_mean(points.place.detach() - level.coord[site], site, count)
    return Sites(level.coord + shift, segment_mean(points.mask_feat.detach(), site, count), level.feat)


def _centre_loss(guess: Tensor, point: Point) -> Tensor:
    """How far the guesses are from their instance's centroid, against the instance's size."""
    rows = torch.nonzero(point.instance >= 0)[:, 0]
    _, instance, size = batch_organs(point)[rows].unique(return_inverse=True, return_counts=True)
    centre = segment_mean(point.coord[rows], instance, len(size))[instance]
    error = ((guess[rows] - centre).square().sum(dim=1) + 0.01).sqrt()
    weight = size[instance].rsqrt()  # a small instance counts nearly as much as a large one
    return (error.log1p() * weight).sum() / weight.sum()
