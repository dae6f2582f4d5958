"""The built-in losses on class logits."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

from plantcept.interfaces import Loss


class CrossEntropy(Loss):
    """Cross-entropy, with each point weighted by its class."""

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        return F.nll_loss(_by_class(logits).log_softmax(0)[None], target[None], self.weight)


class SoftIoU(Loss):
    """One minus the mean IoU of the probabilities, over the classes present in the batch."""

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        probability, truth = _by_class(logits).softmax(0), _one_hot(target, logits)
        overlap, size = (probability * truth).sum(1), truth.sum(1)
        present = size > 0
        return 1 - (overlap[present] / (probability.sum(1) + size - overlap)[present]).mean()


class Varifocal(Loss):
    """VarifocalNet's loss with a target of 1 for the true class: only the other classes are down-weighted."""

    alpha, gamma = 0.75, 2.0

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        scores, truth = _by_class(logits), _one_hot(target, logits)
        focus = truth + (1 - truth) * self.alpha * scores.sigmoid() ** self.gamma
        per_point = (focus * F.binary_cross_entropy_with_logits(scores, truth, reduction="none")).sum(0)
        weight = self.weight[target]
        return (per_point * weight).sum() / weight.sum()


def _by_class(logits: Tensor) -> Tensor:
    """K x N: torch vectorises along the last axis, which a handful of classes would not fill."""
    return logits.T.contiguous()


def _one_hot(target: Tensor, logits: Tensor) -> Tensor:
    return (torch.arange(logits.shape[1], device=target.device)[:, None] == target).to(logits.dtype)
