"""What every head must do, with its default options."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from plantcept import registry
from plantcept.checks import networks, plant
from plantcept.checks.case import Subject, expect
from plantcept.checks.networks import UNEVEN, batch, expect_same
from plantcept.checks.organs import COVERAGE, POINTS, coverage, with_classes
from plantcept.console import listed
from plantcept.interfaces import Backbone, Features
from plantcept.point import IGNORE, Point
from plantcept.training.optimizer import Optimizer

_STEPS, _RATE, _LOOK_EVERY = 300, 0.02, 20


class _Oracle(nn.Module, Backbone):
    """Stands in for a perfect backbone, so that a head learns in a moment: it is shown each point's organ."""

    out_channels, level_channels = 32, (32, 32, 32)

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(plant.LEAVES + 4, self.out_channels)

    def forward(self, point: Point) -> Features:
        organ = nn.functional.one_hot(point.instance + 1, plant.LEAVES + 1)
        feat = self.mix(torch.cat([3.0 * organ, point.coord / 5], dim=1))
        place = torch.cat([torch.arange(size) for size in point.sizes()]).to(feat.device)
        rows = [torch.nonzero(place % stride == 0)[:, 0] for stride in (2, 8, 32)]
        return Features(feat, [point.subset(each).with_feat(feat[each]) for each in rows])


def declares_what_it_provides(subject: Subject) -> None:
    """Subclass both nn.Module and Head. List the keys of `forward` in `provides`, and take `averaged` and `joined` from
    those. `postprocessor` names an installed one that needs no others."""
    network = _built(subject)
    head, given = network[1], _predictions(subject, network, [300])
    expect(set(given) == set(head.provides), f"it gives {sorted(given)}, but provides is {head.provides!r}")
    expect({*head.averaged, *head.joined} <= set(given), "averaged or joined names what it does not give")
    needs = set(registry.load("postprocessors", head.postprocessor).needs) - {*given, "probability", "neighbour"}
    expect(not needs, f"its post-processor also needs {listed(sorted(needs))}")


def gradients_reach_every_parameter(subject: Subject) -> None:
    """`loss` must be one number, computed from `features.feat` through every layer, without `detach` or NumPy."""
    network = _built(subject)
    _backward(network, batch(network[0], UNEVEN, subject.device))
    expect(network[0].mix.weight.grad is not None, "no gradient reaches the backbone")
    networks.expect_every_gradient(network)


def trains_on_any_labels(subject: Subject) -> None:
    """A batch may have tiny clouds, unlabelled points (segment -1) and no organ at all (instance -1). A mean over no
    points is NaN: divide by a count of at least 1, or return `0 * features.feat.sum()`."""
    network = _built(subject)
    points = [batch(network[0], sizes, subject.device) for sizes in (*networks.TINY_BATCHES, UNEVEN, UNEVEN)]
    points[-1].segment[:], points[-1].instance[:] = 0, -1
    points[-2].segment[:310], points[-2].instance[:310] = IGNORE, -1
    for point in points:
        _backward(network, point)
        networks.expect_finite_gradients(network)


def ignores_its_batch_mates(subject: Subject) -> None:
    """Compare points within each cloud only: `point.spans()` gives their rows, and `point.neighbour` stays inside."""
    network = _built(subject)
    together, alone = _predictions(subject, network, UNEVEN), _predictions(subject, network, UNEVEN[:1])
    for key, values in alone.items():
        expect_same(together[key][: len(values)], values, f"a cloud's {key!r} in a batch and alone", 1e-3)


def repeats_itself_after_loading(subject: Subject) -> None:
    """Draw random numbers only `if self.training`. A run keeps only `state_dict()`, so hold layers in `nn.ModuleList`
    and pass other tensors to `register_buffer`."""
    network = _built(subject)
    copy = networks.reloaded(network, _built(subject, seed=1))
    before, after = (_predictions(subject, each, [300]) for each in (network, copy))
    for key in before:
        expect_same(before[key], after[key], f"{key!r} before saving and after loading")


def learns_the_leaves_of_one_plant(subject: Subject) -> None:
    """Even with features that name each point's leaf, it did not learn them. `loss` must train the very values that
    `forward` returns, with the sign and scale that the post-processor expects."""
    covered = fitted(subject)[0]
    expect(covered >= COVERAGE, f"after {_STEPS} steps, the organs that are found cover {covered:.0%} of the true ones")


@lru_cache(maxsize=4)
def fitted(subject: Subject) -> tuple[float, nn.Sequential]:
    """A head and its stand-in backbone, trained until its post-processor finds the leaves, and how well that does."""
    network = _built(subject)
    postprocessor = registry.load("postprocessors", network[1].postprocessor)
    optimizer, point = Optimizer(network, "adamw", _RATE, 0), batch(network[0], [POINTS], subject.device)
    for step in range(1, _STEPS + 1):
        network.zero_grad()
        _backward(network, point)
        optimizer.step(min(step / 5, 1 - step / _STEPS))
        if step % _LOOK_EVERY == 0 and (covered := coverage(postprocessor, predicted(subject, network))) >= COVERAGE:
            break
    return covered, network


def predicted(subject: Subject, network: nn.Sequential, points: int = POINTS) -> dict[str, np.ndarray]:
    """What a post-processor would get for the seedling."""
    given = _predictions(subject, network, [points])
    return {key: values.cpu().numpy() for key, values in given.items()} | with_classes(points)


def _built(subject: Subject, seed: int = 0) -> Any:
    return networks.seeded(lambda: nn.Sequential(oracle := _Oracle(), subject.plugin(oracle)), subject, seed)


def _features(network: nn.Sequential, point: Point) -> Features:
    found = network[0](point)
    return found if network[1].needs_levels else replace(found, levels=())


@torch.no_grad()
def _predictions(subject: Subject, network: Any, sizes: Sequence[int]) -> dict[str, Tensor]:
    point = batch(network.eval()[0], sizes, subject.device)
    return network[1](_features(network, point), point.without_labels())


def _backward(network: Any, point: Point) -> None:
    loss = network.train()[1].loss(_features(network, point), point)
    expect(loss.ndim == 0 and loss.isfinite(), f"the loss of clouds of {point.sizes()} points is {loss.tolist()}")
    loss.backward()
