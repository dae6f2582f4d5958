"""Fits the two rules of `plantcept.graph.repair` to scans whose true leaves are known."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept.graph.repair import Sample
from plantcept.graph.repair.features import Features
from plantcept.graph.repair.joining import rounds
from plantcept.graph.repair.rules import LEAF, PART, STEM, Rules, pair_inputs, piece_inputs

_PAIRS = 70  # of a scan, so that bushes do not outweigh seedlings
_LEAST_IOU = 0.12  # of a piece that stands for a leaf
_WIDTHS = {"pair": (64, 32), "piece": (48, 24)}
_BATCH = 512


@dataclass(frozen=True)
class Example:
    sample: Sample
    piece: np.ndarray
    truth: np.ndarray  # each point's leaf, or -1


Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # inputs, answers and weights


class Oracle(Rules):
    """Joins what truly belongs together, in the order of the network's affinities, for the first rows to fit to."""

    def __init__(self, truth: np.ndarray) -> None:
        object.__setattr__(self, "truth", truth)

    def joining_odds(self, features: Features) -> np.ndarray:
        odds, (one, other) = np.full((features.pieces.count,) * 2, -12.0), features.pairs
        odds[one, other] = np.where(_same(features, self.truth) > 0.5, 0.1 + 6 * features.liking[one, other], -1)
        return odds

    def verdicts(self, features: Features, odds: np.ndarray) -> np.ndarray:
        return np.eye(3)[_verdicts(features, self.truth)]


def pair_rows(examples: Iterable[Example], rules: Rules | None, rng: np.random.Generator) -> Rows:
    """Pairs as they come up while `rules` join the pieces, so that the next rules learn from these ones' errors."""
    rows = []
    for each in examples:
        own, seen = [], set()
        for features, odds, _ in rounds(each.sample, each.piece, rules or Oracle(each.truth)):
            if features.pieces.count < 2:
                continue
            one, other = (half[: len(half) // 2] for half in features.pairs)
            keys = list(
                zip(*(values[end] for end in (one, other) for values in (features.size, features.start)), strict=True)
            )
            is_new = np.array([key not in seen for key in keys])
            seen.update(keys)
            same, smaller = (
                _same(features, each.truth)[: len(one)],
                np.minimum(features.size[one], features.size[other]),
            )
            weight = np.clip(np.sqrt(smaller / len(each.truth) * 100), 0.3, 2)
            surprise = np.abs(same - 1 / (1 + np.exp(-odds[one, other]))) if rules else np.ones(len(one))
            inputs = pair_inputs(features)[: len(one)].astype(np.float16)
            own.append([values[is_new] for values in (inputs, same, weight, surprise)])
        if own:
            inputs, same, weight, surprise = map(np.concatenate, zip(*own, strict=True))
            # Easy pairs are many, so few are kept, and those weigh more.
            chance = weight * (0.15 + surprise)
            chance = np.minimum(chance * _PAIRS / chance.sum(), 1)
            kept = rng.random(len(chance)) < chance
            rows.append((inputs[kept], same[kept], (weight / chance)[kept] / np.sqrt(max(len(chance) / _PAIRS, 1))))
    return tuple(map(np.concatenate, zip(*rows, strict=True)))


def piece_rows(examples: Iterable[Example], rules: Rules) -> Rows:
    """The pieces that are left once `rules` join no more."""
    rows = []
    for each in examples:
        for features, odds, _ in rounds(each.sample, each.piece, rules):
            if odds.max() <= 0:
                weight = np.full(len(odds), min(1, np.sqrt(12 / len(odds))))
                rows.append((piece_inputs(features, odds), _verdicts(features, each.truth), weight))
                break
    return tuple(map(np.concatenate, zip(*rows, strict=True)))


def _shared(features: Features, truth: np.ndarray) -> np.ndarray:
    """The points of each piece in each true leaf, after those in the stem."""
    pieces, width = features.pieces, truth.max() + 2
    cells = np.bincount((pieces.of + 1) * width + truth + 1, minlength=(pieces.count + 2) * width)
    return cells.reshape(-1, width)[1:-1]


def _same(features: Features, truth: np.ndarray) -> np.ndarray:
    """Of each pair: how much of the smaller piece is of the leaf that the larger stands for."""
    shared, (one, other) = _shared(features, truth), features.pairs
    small, large = np.where(features.size[one] < features.size[other], (one, other), (other, one))
    leaf = (shared * np.r_[0.5, np.ones(shared.shape[1] - 1)]).argmax(axis=1)[large]
    return np.clip(2 * shared[small, leaf] / features.size[small] - 0.5, 0, 1) * (leaf > 0)


def _verdicts(features: Features, truth: np.ndarray) -> np.ndarray:
    shared = _shared(features, truth)
    verdict = np.where(2 * shared[:, 0] > features.size, STEM, PART)
    iou = shared[:, 1:] / (features.size[:, None] + np.bincount(truth + 1)[1:] - shared[:, 1:])
    pieces, leaves = linear_sum_assignment(iou, maximize=True)
    verdict[pieces[iou[pieces, leaves] > _LEAST_IOU]] = LEAF
    return verdict


def fitted(rule: str, rows: Sequence[Rows], epochs: int, plant_columns: int = 9) -> dict[str, np.ndarray]:
    """The tensors of one rule, with the scaling of its inputs folded into the first layer."""
    inputs, answers, weights = (torch.from_numpy(np.concatenate(each)) for each in zip(*rows, strict=True))
    torch.manual_seed(0)
    half = (inputs.shape[1] - plant_columns) // 2
    swapped = torch.cat([torch.arange(half, 2 * half), torch.arange(half), torch.arange(2 * half, inputs.shape[1])])
    some = inputs[:: max(1, len(inputs) // 50_000)].float()
    some = torch.cat([some, some[:, swapped]]) if rule == "pair" else some
    mean, scale = some.mean(dim=0), some.std(dim=0) + 1e-3
    widths = inputs.shape[1], *_WIDTHS[rule], 1 if rule == "pair" else 3
    layers = [nn.Linear(*each) for each in pairwise(widths)]
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])

    def losses(batch: Tensor) -> Tensor:
        values = (inputs[batch].float() - mean) / scale
        values = values + NOISE[rule] * torch.randn_like(values)
        if rule == "piece":
            return F.cross_entropy(network(values), answers[batch], reduction="none")
        odds = (network(values) + network(values[:, swapped]))[:, 0] / 2
        return F.binary_cross_entropy_with_logits(odds, answers[batch].float(), reduction="none")

    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=DECAY[rule], fused=True)
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(inputs)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=len(batches), pct_start=0.1)
    weights = (weights / weights.mean()).float()
    for batch in batches:
        optimizer.zero_grad()
        (losses(batch) * weights[batch]).mean().backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        layers[0].weight /= scale
        layers[0].bias -= layers[0].weight @ mean
    return {
        f"{rule}.{number}.{name}": values.detach().numpy()
        for number, layer in enumerate(layers)
        for name, values in layer.named_parameters()
    }


NOISE = {"pair": 0.1, "piece": 0.15}
DECAY = {"pair": 0.1, "piece": 0.2}
