"""The `jsnet` head: an embedding in which an organ's points lie together, and organs lie apart."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features, Head
from plantcept.nn import Linear, segment_mean

PULL_MARGIN, PUSH_MARGIN = 0.5, 3.0


class EmbeddingHead(nn.Module, Head):
    """A linear map of any backbone's features. Turned copies of a plant get unlike embeddings, so none is averaged."""

    provides = ("embedding",)
    postprocessor = "embedding-mean-shift"

    def __init__(self, backbone: Backbone, dimensions: int = 5) -> None:
        super().__init__()
        self.embed = Linear(backbone.out_channels, dimensions)

    def forward(self, features: Features, point: Point) -> dict[str, Tensor]:
        return {"embedding": self.embed(features.feat)}

    def loss(self, features: Features, point: Point) -> Tensor:
        embedding, in_organ = self.embed(features.feat), (point.instance >= 0) & (point.segment >= 0)
        losses = [
            pull_and_push(embedding[span][kept], point.instance[span][kept])
            for span in point.spans()
            if (kept := in_organ[span]).any()
        ]
        return torch.stack(losses).mean() if losses else 0 * embedding.sum()


def pull_and_push(embedding: Tensor, instance: Tensor) -> Tensor:
    """For one cloud's organs, the squared L1 distance by which points and pairs of centres miss their margins."""
    ids, organ = instance.unique(return_inverse=True)
    centres = segment_mean(embedding, organ, len(ids))
    stray = (embedding - centres.index_select(0, organ)).abs().sum(dim=1)
    pull = segment_mean((stray - PULL_MARGIN).relu().square(), organ, len(ids)).mean()
    apart = (centres[:, None] - centres).abs().sum(dim=2)
    push = (PUSH_MARGIN - apart).relu().square().triu(1).sum() / max(len(ids) * (len(ids) - 1) // 2, 1)
    return pull + push
