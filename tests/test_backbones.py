"""What every installed backbone must do, at its small size. Each package tests its own defining operation."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import safetensors.torch
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from plantcept import Cloud, registry
from plantcept.data.batch import collate
from plantcept.data.features import CHANNELS
from plantcept.data.view import View
from plantcept.interfaces import Features

INPUTS = "position", "distance", "shape", "color", "normal", "age"

pytestmark = pytest.mark.parametrize("name", registry.names("backbones"))


def build(name, seed=0):
    torch.manual_seed(seed)
    plugin = registry.load("backbones", name)
    return plugin(sum(CHANNELS[each] for each in INPUTS), **plugin.small)


@cache
def view(size):
    rng = np.random.default_rng(size)
    flat = rng.uniform(-1, 1, (size, 2))
    cloud = Cloud(np.c_[flat, np.sin(3 * flat[:, 0])], color=rng.random((size, 3)), normal=rng.normal(size=(size, 3)))
    return View.of(replace(cloud, age=9.0), 11)


def features(backbone, *sizes, device="cpu"):
    point = collate([view(size).repeated_to(backbone.min_points) for size in sizes], INPUTS, backbone.voxel)
    found = backbone(point.to(device))
    return found if isinstance(found, Features) else Features(found)


@cache
def settled(name):
    """With statistics that fit, and no gate left at zero, so that every layer shows in the output."""
    backbone = build(name)
    with torch.no_grad():
        for parameter in backbone.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
        for layer in backbone.modules():
            if isinstance(layer, torch.nn.BatchNorm1d):
                layer.momentum = 1.0
        features(backbone, 700, 300, 450, 120)
    return backbone.eval()


@pytest.mark.parametrize("sizes", [(15,), (1, 2, 15), (1100, 15, 300)])
def test_it_trains_on_any_batch(name, sizes, device):
    backbone = build(name).to(device)
    found = features(backbone, *sizes, device=device)
    assert found.feat.shape == (sum(max(size, backbone.min_points) for size in sizes), backbone.out_channels)
    assert [level.feat.shape[1] for level in found.levels] == list(backbone.level_channels)
    assert all(level.coord.shape == (level.offset[-1], 3) and len(level.offset) == len(sizes) for level in found.levels)
    outputs = [found.feat] if found.organ_feat is None else [found.feat, found.organ_feat]
    sum([(out * torch.randn_like(out)).mean() for out in outputs] + list(found.losses.values())).backward()
    grads = {key: parameter.grad for key, parameter in backbone.named_parameters() if parameter.requires_grad}
    assert all(grad.isfinite().all() for grad in grads.values() if grad is not None)
    if max(sizes) > 1000:
        assert not [key for key, grad in grads.items() if grad is None]


@torch.no_grad()
def test_a_cloud_does_not_depend_on_its_batch_mates(name):
    together = features(settled(name), 300, 15, 520).feat
    apart = torch.cat([features(settled(name), size).feat for size in (300, 15, 520)])
    assert together.std(dim=0).mean() > 1e-3
    torch.testing.assert_close(together, apart, atol=1e-3 * float(apart.abs().max()), rtol=0)


@torch.no_grad()
def test_its_levels_run_from_fine_to_coarse_in_the_frame_of_the_points(name):
    levels, coord = features(settled(name), 520).levels, torch.from_numpy(view(520).cloud.coord).float()
    counts = [len(level.coord) for level in levels]
    assert counts == sorted(counts, reverse=True)
    for level in levels[:2]:
        assert torch.cdist(coord, level.coord).amin(dim=1).max() < 6


@torch.no_grad()
def test_its_weights_alone_give_the_same_features(name, device):
    twin = build(name, seed=1)
    twin.load_state_dict(safetensors.torch.load(safetensors.torch.save(settled(name).state_dict())))
    found, expected = features(twin.to(device).eval(), 300, device=device).feat.cpu(), features(settled(name), 300).feat
    torch.testing.assert_close(
        found, expected, atol=0 if device == "cpu" else 0.02 * float(expected.abs().max()), rtol=0
    )


@torch.no_grad()
def test_no_tensor_holds_all_pairs_of_points(name):
    shapes = set()

    class Noting(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
            result = operation(*arguments, **keywords or {})
            shapes.add(tuple(getattr(result, "shape", ())))
            return result

    backbone = settled(name)
    with Noting():
        features(backbone, 4000)
    assert (4000, backbone.out_channels) in shapes
    assert not [shape for shape in shapes if sum(length >= 900 for length in shape) > 1 and max(shape) >= 3000]
