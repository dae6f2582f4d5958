"""Joins any backbone and head into the network that a plan describes."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from plantcept import registry
from plantcept.cloud import OrganClass
from plantcept.data.features import CHANNELS
from plantcept.errors import PlantceptError, PluginError
from plantcept.interfaces import Features, Loss, Postprocessor
from plantcept.models.plan import Plan
from plantcept.nn import segment_mean, set_precision
from plantcept.point import IGNORE, Point

_UP_WEIGHT = 0.2
_NEVER = -1e4  # a logit, which unlike infinity gives no loss a NaN


class Network(nn.Module):
    """Predicts each point's class (`logits`), each cloud's up direction (`up`) and whatever the head adds."""

    def __init__(self, plan: Plan, classes: Sequence[OrganClass]) -> None:
        super().__init__()
        self.name = plan.model
        sized = registry.load("backbones", plan.model).small if plan.size == "small" else {}
        in_channels = sum(CHANNELS[name] for name in plan.inputs)
        self.backbone = _build("backbones", plan.model, in_channels, {**sized, **plan.model_options})
        self.classifier = nn.Linear(self.backbone.out_channels, len(classes))
        self.compass = nn.Linear(self.backbone.out_channels, 3)  # predicts up; stored weights use this name
        self.head = None if plan.head == "none" else _build("heads", plan.head, self.backbone, plan.head_options)
        set_precision(self, getattr(torch, plan.precision))
        self._check_pairings(plan)

    @property
    def min_points(self) -> int:
        return self.backbone.fixed_points or self.backbone.min_points

    def forward(self, point: Point, with_head: bool = True) -> dict[str, Tensor]:
        point = point.without_labels()
        features, predictions = self._features(point)
        return predictions | self.head(features, point) if with_head and self.head is not None else predictions

    def losses(self, point: Point, criteria: Mapping[str, Loss]) -> dict[str, Tensor]:
        """The terms of the training loss, for a batch with at least one labelled point."""
        features, predictions = self._features(point.without_labels())
        logits, target = predictions["logits"], point.segment
        if "allowed" in point:
            logits, target = merged_choices(logits, target, point.allowed)
        labelled = torch.nonzero(target != IGNORE)[:, 0]
        logits, target = logits.index_select(0, labelled), target[labelled]
        terms = {name: criterion(logits, target) for name, criterion in criteria.items()}
        terms["up"] = _UP_WEIGHT * (predictions["up"][-1] - point.up[-1]).square().sum()  # of the low-resolution view
        if self.head is not None:
            terms["head"] = self.head.loss(features, point)
        return terms | dict(features.losses)

    def _features(self, point: Point) -> tuple[Features, dict[str, Tensor]]:
        features = self.backbone(point)
        if isinstance(features, Tensor):
            features = Features(features)
        expected = len(point.coord), self.backbone.out_channels
        if features.feat.shape != expected:
            raise PluginError(f"the backbone {self.name} gave {tuple(features.feat.shape)} features, not {expected}")
        up = segment_mean(self.compass(features.feat), point.batch, len(point.offset))
        for_head = features if features.organ_feat is None else replace(features, feat=features.organ_feat)
        return for_head, {"logits": self.classifier(features.feat), "up": up}

    def _check_pairings(self, plan: Plan) -> None:
        if self.backbone.fixed_points not in (None, plan.points):
            raise PlantceptError(f"{plan.model} takes exactly {self.backbone.fixed_points} points, not {plan.points}")
        if self.head is not None and self.head.needs_levels and not self.backbone.level_channels:
            raise PlantceptError(f"the head {plan.head} needs coarser levels, which {plan.model} does not give")
        if plan.repair == "on" and not plan.head == plan.postprocessor == "affinity":
            raise PlantceptError("--repair on needs both the head and the post-processor affinity")
        if postprocessor := build_postprocessor(plan, plan.points):
            provided = {"probability", "neighbour", *(self.head.provides if self.head is not None else ())}
            if missing := ", ".join(name for name in postprocessor.needs if name not in provided):
                raise PlantceptError(
                    f"the post-processor {plan.postprocessor} needs {missing}, "
                    f"which --head {plan.head} does not predict"
                )


def merged_choices(logits: Tensor, target: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
    """Where any of several classes is right, the likeliest becomes the target, and gets the probability of them all.

    So any loss serves, and none prefers one of them.
    """
    rows = torch.nonzero(allowed.any(dim=1))[:, 0]
    own, allowed = logits.index_select(0, rows), allowed[rows]
    among = own.masked_fill(~allowed, _NEVER)
    best = among.argmax(dim=1, keepdim=True)
    merged = own.masked_fill(allowed, _NEVER).scatter(1, best, among.logsumexp(dim=1, keepdim=True))
    return logits.index_copy(0, rows, merged), target.index_copy(0, rows, best[:, 0])


def build_postprocessor(plan: Plan, points: int) -> Postprocessor | None:
    """The plan's post-processor, for a cloud of this many points."""
    if plan.postprocessor == "none":
        return None
    return _build("postprocessors", plan.postprocessor, plan.organ_points(points), plan.postprocessor_options)


def build_losses(plan: Plan, classes: Sequence[OrganClass], device: torch.device) -> dict[str, Loss]:
    weight = torch.tensor([float(plan.class_weights.get(each.name, 1)) for each in classes], device=device)
    return {name: registry.load("losses", name)(weight) for name in plan.loss.split("+")}


def _build(kind: str, name: str, first: object, options: Mapping[str, Any]) -> Any:
    plugin = registry.load(kind, name)
    try:
        return plugin(first, **options)
    except (TypeError, ValueError, LookupError, RuntimeError) as error:
        if not options:
            raise
        known = ", ".join(list(inspect.signature(plugin).parameters)[1:]) or "none"
        raise PlantceptError(f"{name} cannot be built with {dict(options)}: {error}. Its options: {known}") from error
