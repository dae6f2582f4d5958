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


class Focal(Loss):
    """Cross-entropy that counts a point less the surer its true class already is."""

    gamma = 2.0

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        log_belief = _by_class(logits).log_softmax(0).gather(0, target[None])[0]
        return _weighted_mean(-((1 - log_belief.exp()) ** self.gamma) * log_belief, self.weight[target])


class SoftIoU(Loss):
    """One minus the mean IoU of the probabilities, over the classes present in the batch."""

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        overlap, total = _soft_counts(logits, target)
        return 1 - (overlap / (total - overlap)).mean()


class Dice(Loss):
    """One minus the mean Dice coefficient of the probabilities, over the classes present in the batch."""

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        overlap, total = _soft_counts(logits, target)
        return 1 - (2 * overlap / total).mean()


class Lovasz(Loss):
    """Lovász-softmax: a convex stand-in for one minus the mean IoU of the classes present in the batch."""

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        probability, truth = _present_classes(logits, target)
        errors, order = (truth - probability).abs().sort(dim=1, descending=True)
        truth, size = truth.gather(1, order), truth.sum(1, keepdim=True)
        missed, union = truth.cumsum(1), size + (1 - truth).cumsum(1)
        # Each error's step in the Jaccard loss, in closed form: a difference of neighbours would be mostly rounding.
        step = torch.where(truth > 0, 1 / union, (size - missed) / (union * (union - 1)))
        return (errors * step).sum(1).mean()


class Varifocal(Loss):
    """VarifocalNet's loss with a target of 1 for the true class: only the other classes are down-weighted."""

    alpha, gamma = 0.75, 2.0

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        scores, truth = _by_class(logits), _one_hot(target, logits)
        focus = truth + (1 - truth) * self.alpha * scores.sigmoid() ** self.gamma
        return _weighted_mean((focus * _binary_entropy(scores, truth)).sum(0), self.weight[target])


class SesameVarifocal(Loss):
    """The sesame paper's Eq. 4, -q log p - (1 - q)^gamma log(1 - p), with q = 1 for the true class and else 0.

    With such targets gamma drops out, and what is left is binary cross-entropy for each class.
    """

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        per_class = _binary_entropy(_by_class(logits), _one_hot(target, logits))
        return _weighted_mean(per_class.sum(0), self.weight[target])


def _binary_entropy(scores: Tensor, truth: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(scores, truth, reduction="none")


def _weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.sum()


def _soft_counts(logits: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """For each class present, the overlap of prediction and truth, and the sum of their sizes."""
    probability, truth = _present_classes(logits, target)
    return (probability * truth).sum(1), probability.sum(1) + truth.sum(1)


def _present_classes(logits: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Probabilities and one-hot truth, with a row for each class that has a true point."""
    truth = _one_hot(target, logits)
    present = torch.nonzero(truth.sum(1))[:, 0]
    return _by_class(logits).softmax(0).index_select(0, present), truth.index_select(0, present)


def _by_class(logits: Tensor) -> Tensor:
    """K x N: torch vectorises along the last axis, which a handful of classes would not fill."""
    return logits.T.contiguous()


def _one_hot(target: Tensor, logits: Tensor) -> Tensor:
    return (torch.arange(logits.shape[1], device=target.device)[:, None] == target).to(logits.dtype)
