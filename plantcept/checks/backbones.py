"""What every backbone must do, at its small size."""

from __future__ import annotations

from typing import Any
from unittest import SkipTest

import torch
from torch import nn
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode

from plantcept import registry
from plantcept.checks import networks
from plantcept.checks.backbone_calls import backward, built, called, expect_levels, expect_rows, features_of, settled
from plantcept.checks.case import CheckFailedError, Subject, expect
from plantcept.checks.networks import UNEVEN, batch, expect_same
from plantcept.console import listed
from plantcept.training.optimizer import Optimizer

_FIT_POINTS, _FIT_STEPS, _FIT_RECALL = 200, 150, 0.9


def declares_what_it_needs(subject: Subject) -> None:
    """Subclass both nn.Module and Backbone. `__init__(self, in_channels, ...)` needs a default for every other option,
    must take those in `small`, and must set `out_channels`. `head` and `loss` name installed plugins."""
    backbone = built(subject)
    expect(isinstance(getattr(backbone, "out_channels", None), int), "out_channels is not a whole number")
    expect(backbone.head == "none" or registry.provides("heads", backbone.head), f"there is no head {backbone.head!r}")
    for loss in backbone.loss.split("+"):
        expect(registry.provides("losses", loss), f"there is no loss {loss!r}")


@torch.no_grad()
def gives_one_row_per_point(subject: Subject) -> None:
    """Return N x out_channels finite numbers, in the order of `point.coord`. If you pool points or put them in voxels,
    index the result by each point's cell, or use `plantcept.nn.interpolate`."""
    expect_rows(subject, settled(subject), UNEVEN)


def gradients_reach_every_parameter(subject: Subject) -> None:
    """Use each layer in `forward`, without `detach`, `no_grad` or NumPy on its way to the output. Delete the layers
    that are not used, such as a classifier, or set their `requires_grad` to False."""
    backbone = built(subject)
    backward(features_of(subject, backbone, (1100, 15, 300)))
    networks.expect_every_gradient(backbone)


def trains_on_tiny_and_uneven_clouds(subject: Subject) -> None:
    """A cloud may have one point, and a batch clouds of any sizes. Set `min_points` or `fixed_points` to have them
    filled up, or use `plantcept.nn`: its `knn` pads short groups, and its `BatchNorm` takes a single row."""
    backbone = built(subject)
    for sizes in networks.TINY_BATCHES:
        backward(expect_rows(subject, backbone, sizes))
        networks.expect_finite_gradients(backbone)


@torch.no_grad()
def ignores_its_batch_mates(subject: Subject) -> None:
    """Clouds lie in one another, and only `point.offset` or `point.batch` tells them apart. Search and pool within each
    cloud, as `plantcept.nn.knn` and `cloud_max` do, and use no statistics of the batch in eval mode."""
    backbone = settled(subject)
    together = features_of(subject, backbone, UNEVEN).feat
    apart = torch.cat([features_of(subject, backbone, [size]).feat for size in UNEVEN])
    expect(together.std(dim=0).mean() > 1e-3, "all points get the same features, so there is nothing to compare")
    expect_same(together, apart, "the features of clouds in a batch and alone", 1e-3)


@torch.no_grad()
def reads_no_labels(subject: Subject) -> None:
    """Leave `segment`, `instance` and `up` alone: a backbone never gets them. A loss on labels belongs in a head."""
    backbone = built(subject)
    shown = called(backbone, batch(backbone, [60], subject.device)).feat
    try:
        hidden = features_of(subject, built(subject), [60]).feat
    except (AttributeError, KeyError) as error:
        raise CheckFailedError("it runs only if it is given the labels") from error
    expect_same(shown, hidden, "the features with and without labels")


@torch.no_grad()
def leaves_its_input_alone(subject: Subject) -> None:
    """The head reads the same Point afterwards. Write `coord = point.coord / 2`, not `point.coord /= 2`."""
    backbone = settled(subject)
    point, before = (batch(backbone, [120], subject.device).without_labels() for _ in range(2))
    backbone(point)
    kept = {key: value for key, value in before.items() if torch.is_tensor(value) and key != "feat"}
    changed = [key for key, value in kept.items() if key not in point or not torch.equal(point[key], value)]
    expect(not changed, f"it changed {listed(changed)}")


@torch.no_grad()
def repeats_itself(subject: Subject) -> None:
    """Draw random numbers only `if self.training`, and keep nothing from one call to the next."""
    first, second = (features_of(subject, settled(subject), [120]).feat for _ in range(2))
    expect_same(first, second, "the features of two calls in eval mode")


@torch.no_grad()
def survives_saving_and_loading(subject: Subject) -> None:
    """A run keeps only `state_dict()`. Hold layers in `nn.ModuleList`, not in a list, and pass any other tensor that is
    random or that changes to `register_buffer`."""
    backbone = settled(subject)
    outputs = []
    for each in (backbone, networks.reloaded(backbone, built(subject, seed=1))):
        torch.manual_seed(0)
        outputs.append(features_of(subject, each, [300]).feat)
    expect_same(outputs[0], outputs[1], "the features before saving and after loading")


@torch.no_grad()
def gives_the_levels_it_declares(subject: Subject) -> None:
    """`Features.levels` run from fine to coarse, with the widths in `level_channels`. Each is a `Point.of(coord, batch,
    feat=feat)` whose `coord` is in the frame of the input."""
    backbone = settled(subject)
    point = batch(backbone, [520], subject.device).without_labels()
    levels = called(backbone, point).levels
    expect_levels(backbone, levels, 1)
    counts = [len(level.coord) for level in levels]
    expect(counts == sorted(counts, reverse=True), f"the levels have {counts} points")
    for level in levels[:2]:
        gap = float(torch.cdist(point.coord, level.coord).amin(dim=1).max())
        allowed = max(6, 3 * (len(point.coord) / len(level.coord)) ** 0.5)
        expect(gap < allowed, f"a point is {gap:.0f} spacings from the nearest of a level's {len(level.coord)}")


@torch.no_grad()
def holds_no_table_of_all_pairs(subject: Subject) -> None:
    """Its memory would grow with the square of the points. Use `point.neighbour`, or `knn`, `feature_knn` or
    `ball_query` from `plantcept.nn`, or work through the rows a few hundred at a time."""
    backbone, shapes = settled(subject), set()
    if backbone.fixed_points:
        raise SkipTest("its clouds have a fixed size")

    class Noting(TorchDispatchMode):
        def __torch_dispatch__(self, operation: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
            result = operation(*arguments, **keywords or {})
            shapes.add(tuple(getattr(result, "shape", ())))
            return result

    with Noting():
        features_of(subject, backbone, [4000])
    widths = {length for each in backbone.parameters() for length in each.shape}
    for shape in sorted(shapes):
        long = [length for length in shape if length >= 900 and length not in widths]
        expect(len(long) < 2 or max(long) < 3000, f"a cloud of 4,000 points made a tensor of {shape}")


def fits_one_plant(subject: Subject) -> None:
    """Let `point.feat` reach the output, and normalise between layers. If the network needs it, set another
    `learning_rate`, or `optimizer = "adamw"`, in the class."""
    backbone = built(subject)
    optimizer = Optimizer(backbone, backbone.optimizer, backbone.learning_rate, 0)
    point = batch(backbone, [_FIT_POINTS], subject.device)
    size = point.segment.bincount()
    # The classifier stays as it is drawn, since a trained one can tell stem from leaf by almost any features.
    classifier = nn.Linear(backbone.out_channels, 2).requires_grad_(False).to(subject.device)
    for step in range(_FIT_STEPS):
        found = called(backbone, point.without_labels())
        logits = classifier(found.feat)
        right = point.segment[logits.argmax(dim=1) == point.segment].bincount(minlength=2)
        if (recall := float((right / size).min())) >= _FIT_RECALL:
            return
        backbone.zero_grad()
        (F.cross_entropy(logits, point.segment, 1 / size) + sum(found.losses.values())).backward()
        optimizer.step(1 - step / _FIT_STEPS)
    raise CheckFailedError(f"after {_FIT_STEPS} steps on one plant, it finds {recall:.0%} of the stem or of the leaves")
