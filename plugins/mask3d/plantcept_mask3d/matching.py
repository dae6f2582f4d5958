"""The loss of a set of masks against a set of instances."""

from __future__ import annotations

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

_CLASS_WEIGHT, _BCE_WEIGHT, _DICE_WEIGHT = 2.0, 5.0, 2.0
_NO_INSTANCE_WEIGHT = 0.1


def set_loss(masks: Tensor, classes: Tensor, instance: Tensor, is_judged: Tensor, teach_all: bool) -> Tensor:
    """The mean over a cloud's predictions, each of which is matched anew.

    `instance` is each point's, or -1. A query that is not `is_judged` may have found an instance that has no label,
    so it is not blamed for being unmatched. With `teach_all`, every query also learns the mask nearest to its own.
    """
    truth = (instance[:, None] == instance[instance >= 0].unique()).to(masks.dtype)
    costs = mask_costs(masks, truth)
    is_pair = matched(costs - _CLASS_WEIGHT * classes.softmax(dim=2)[..., 1:])
    is_matched = is_pair.any(dim=2)
    weight = torch.where(is_matched, 1.0, _NO_INSTANCE_WEIGHT * is_judged)
    errors = F.cross_entropy(classes.transpose(1, 2), is_matched.long(), reduction="none")
    loss = _CLASS_WEIGHT * (errors * weight).sum() / weight.sum().clamp(min=_NO_INSTANCE_WEIGHT)
    if not is_pair.any():
        return loss
    loss = loss + costs[is_pair].mean()
    if teach_all and is_judged.any():
        loss = loss + costs.amin(dim=2)[:, is_judged].mean()
    return loss


def mask_costs(masks: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy and Dice loss of every mask (... x Q x N logits) against every instance (N x T)."""
    belief = masks.sigmoid()
    entropy = (F.softplus(masks).sum(dim=-1, keepdim=True) - masks @ truth) / len(truth)
    dice = 1 - (2 * belief @ truth + 1) / (belief.sum(dim=-1, keepdim=True) + truth.sum(dim=0) + 1)
    return _BCE_WEIGHT * entropy + _DICE_WEIGHT * dice


def matched(costs: Tensor) -> Tensor:
    """For each Q x T table, which pairs make up the cheapest one-to-one matching."""
    is_pair = torch.zeros(costs.shape, dtype=torch.bool)
    # A step that is not finite must reach the trainer, which skips it.
    for own, table in zip(is_pair.numpy(), costs.detach().nan_to_num().cpu().numpy(), strict=True):
        own[linear_sum_assignment(table)] = True
    return is_pair.to(costs.device)
