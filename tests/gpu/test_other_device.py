"""What a GPU does in plain torch, against the CPU's kernels."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from plantcept import registry
from plantcept.checks import backbone_calls, plant
from plantcept.checks.case import Subject
from plantcept.data.features import CHANNELS
from plantcept.nn import Voxels
from plantcept.training.batches import Batches
from plantcept.training.process_group import ProcessGroup


def tables(grid, batch):
    voxels, voxel = Voxels.of(grid, batch)
    found = [voxel]
    for size in (5, 3, 1):
        found += [voxels.grid_coord, voxels.batch, voxels.neighbours(size).inputs, *voxels.down]
        voxels = voxels.coarser
    return found


def test_voxels_and_their_tables_are_those_of_the_cpu(gpu):
    torch.manual_seed(0)
    grid = torch.cat([torch.randint(9, (500, 3)), torch.tensor([[0, 0, 65000], [0, 65000, 0], [65000, 0, 0]])])
    batch = torch.randint(3, (len(grid),))
    for found, expected in zip(tables(grid.to(gpu), batch.to(gpu)), tables(grid, batch), strict=True):
        assert found.device == gpu and found.dtype == expected.dtype and torch.equal(found.cpu(), expected)


def batches(device):
    """Of a scan with every input, one with none, a line and a single point."""
    seedling, rng = plant.seedling(300), np.random.default_rng(0)
    full = replace(seedling, normal=rng.normal(size=(300, 3)), age=9.0)
    line = replace(seedling[:20], coord=np.outer(rng.random(20), [1, 2, 3]))
    scans = [[full], [replace(seedling, color=None)], [line], [full[:1]]]
    plan = SimpleNamespace(points=300, batch=4, seed=0, inputs=list(CHANNELS), voxel=2.6, neighbours=11)
    return Batches(scans, plan, seedling.classes, 16, ProcessGroup(torch.device(device)))


def test_a_batch_is_that_of_the_cpu_whatever_came_before(gpu):
    there, here = batches(gpu), batches("cpu")
    for step, expected in reversed([(step, here(step)) for step in range(5)]):
        found = there(step)
        assert {each.device for each in found.values() if torch.is_tensor(each)} == {gpu}
        assert expected.feat.isfinite().all() and expected.feat.abs().max() < 50
        found = found.to("cpu")
        # A point on the face of a voxel may fall to either side.
        assert (found.pop("grid_coord") != expected.pop("grid_coord")).sum() <= 1
        torch.testing.assert_close(dict(found), dict(expected), atol=1e-4, rtol=1e-4)


def test_a_batch_without_swung_organs_never_waits_for_the_device(stand_in, monkeypatch):
    monkeypatch.setattr("plantcept.training.batches._ORGAN_ROTATION_SHARE", 0)
    assert batches(stand_in.device)(0).feat.device == stand_in.device
    assert not stand_in.waits


def features_and_gradients(subject, backbone):
    feat = backbone_calls.features_of(subject, backbone, (150, 60)).feat
    grad = torch.randn(feat.shape, generator=torch.Generator().manual_seed(0)).to(subject.device)
    grads = torch.autograd.grad(feat, list(backbone.parameters()), grad, materialize_grads=True)
    return feat.detach().cpu(), torch.cat([each.flatten() for each in grads]).cpu()


@pytest.mark.parametrize("name", registry.names("backbones"))
def test_a_backbone_takes_a_training_pass_and_then_agrees_with_the_cpu(name, gpu):
    there, here = (Subject("backbones", name, partial(registry.load, "backbones", name), None, d) for d in (gpu, "cpu"))
    backbone = backbone_calls.built(there)
    backbone_calls.backward(backbone_calls.features_of(there, backbone, (400, 150, 250, 60)))
    grads = [each.grad for each in backbone.parameters() if each.grad is not None]
    assert torch.cat([each.flatten() for each in grads]).isfinite().all()
    # Without dropout, which each device draws for itself.
    found = features_and_gradients(there, backbone.eval())
    for ours, expected in zip(found, features_and_gradients(here, backbone.cpu()), strict=True):
        assert (ours - expected).norm() <= 0.02 * expected.norm()


def test_the_benchmark_runs_at_a_tiny_size(capsys):
    small = pytest.importorskip("plantcept_spunet").SpUNet.small
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    import_module("gpu_speed").measure(device, [40], 1, triton=False, **small)
    assert capsys.readouterr().out.count("ms (1.00x)") >= 4
