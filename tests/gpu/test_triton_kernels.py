"""These run on a GPU. Without one, `test_triton_tools.py` runs them in Triton's interpreter."""

import os
import runpy
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch

from plantcept import Point
from plantcept.nn import ConvNorm, SparseUNet, Voxels, ball_query, farthest_points, knn, sparse_conv
from plantcept.ops.gpu import SWITCH

IS_INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
if not (IS_INTERPRETED or torch.cuda.is_available()):
    pytest.skip("no GPU", allow_module_level=True)
interpreter = pytest.importorskip("triton.runtime.interpreter")

DEVICE = "cpu" if IS_INTERPRETED else "cuda"
DENSE = runpy.run_path(str(Path(__file__).parents[1] / "ops" / "test_sparse_conv.py"))
PRECISIONS = torch.float32, torch.bfloat16


@pytest.fixture(autouse=True)
def _interpreted_bfloat16(monkeypatch):
    """The interpreter holds bfloat16 as integers, and its matrix product would multiply those."""
    dot = interpreter.InterpreterBuilder.create_dot

    def widened(tile):
        if not tile.dtype.is_bf16():
            return tile
        return interpreter.TensorHandle((tile.data.astype(np.uint32) << 16).view(np.float32), interpreter.tl.float32)

    def create_dot(self, left, right, *rest):
        return dot(self, widened(left), widened(right), *rest)

    monkeypatch.setattr(interpreter.InterpreterBuilder, "create_dot", create_dot)


@contextmanager
def switched(setting):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(SWITCH, setting)
        yield


def both(run):
    """What `run(device)` gives by Triton, and by the CPU's kernels."""
    with switched("1"):
        found = [each.cpu() for each in run(DEVICE)]
    with switched("0"):
        return zip(found, run("cpu"), strict=True)


def voxels_on(device, count, side=10):
    torch.manual_seed(count)
    return Voxels.of(torch.randint(side, (count, 3)).to(device), torch.randint(2, (count,)).to(device))[0]


@pytest.mark.parametrize(
    ("kind", "widths", "precision", "count"),
    [
        ("submanifold 3", (7, 19), torch.float32, 90),
        ("submanifold 3", (1, 1), torch.bfloat16, 1),
        ("submanifold 1", (70, 130), torch.float32, 65),
        ("strided", (64, 96), torch.bfloat16, 70),
        ("inverse", (33, 64), torch.float32, 70),
    ],
)
def test_outputs_and_gradients_match_dense_convolution(kind, widths, precision, count):
    with switched("1"):
        DENSE["assert_matches_dense"](sparse_conv, kind, widths, precision, voxels_on(DEVICE, count))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(("size", "count", "side"), [(1, 1700, 30), (3, 50, 3)])
def test_operands_are_rounded_as_on_the_cpu_and_no_further(precision, size, count, side):
    def run(device):
        voxels = voxels_on(device, count, side)
        feat, weight = torch.randn(9, len(voxels)).T, torch.randn(20, size**3, 9).permute(1, 2, 0)
        feat, weight = (each.to(device).requires_grad_() for each in (feat, weight))
        out = sparse_conv(feat, weight, voxels.neighbours(size), precision)
        assert ("Triton" in out.grad_fn.name()) == (os.environ[SWITCH] == "1")
        return out, *torch.autograd.grad(out, (feat, weight), torch.randn(20).to(device).expand_as(out))

    for found, expected in both(run):
        assert (found - expected).abs().max() <= 1e-5 * expected.abs().max()


@pytest.mark.parametrize("relu", [True, False])
def test_fused_inference_matches_the_separate_layers_and_follows_the_weights(relu):
    voxels = voxels_on(DEVICE, 70)
    layer, feat = ConvNorm(5, 19, 2, relu).to(DEVICE), torch.randn(len(voxels.coarser), 5, device=DEVICE)
    residual = torch.randn(19, len(voxels), device=DEVICE).T if relu else None
    layer(feat + 1, voxels.up)
    feat[0] = torch.nan
    layer.eval()
    for changed in (layer.conv.weight, layer.norm.bias, layer.norm.running_var):
        with switched("0"):
            expected = layer(feat, voxels.up, residual)
        with torch.no_grad(), switched("1"):
            torch.testing.assert_close(layer(feat, voxels.up, residual), expected, equal_nan=True)
            changed += 0.1


@pytest.mark.skipif(IS_INTERPRETED, reason="too slow for the interpreter")
def test_a_network_of_a_real_size_has_the_gradients_of_the_cpu():
    def run(device):
        voxels = voxels_on(device, 30_000, 40)
        network = SparseUNet((32, 64, 256), (1, 1, 1), (96, 128), (1, 1)).to(device)
        out = network(torch.randn(len(voxels), 32).to(device), voxels)[0][0]
        return out, *torch.autograd.grad(out, list(network.parameters()), torch.randn(out.shape).to(device))

    for found, expected in both(run):
        assert (found - expected).norm() <= 0.01 * expected.norm()


def clouds(sizes, device, seed=0):
    coord = 700 + 4 * torch.randn(sum(sizes), 3, generator=torch.Generator().manual_seed(seed))
    return Point(coord=coord, offset=torch.tensor(sizes).cumsum(0)).to(device)


@pytest.mark.parametrize("count", [1, 17])
def test_nearest_rows_are_those_of_the_host(count):
    def run(device):
        return [
            knn(clouds([50, 1, 7], device), count, clouds([33, 2, 32], device, 1)),
            knn(clouds([9], device), count),
        ]

    assert all(torch.equal(*pair) for pair in both(run))


@pytest.mark.parametrize("radius", [0.1, 3.0, 30.0])
def test_balls_are_those_of_the_host(radius):
    def run(device):
        point, queries = clouds([70, 1, 7], device), clouds([33, 2, 32], device, 1)
        return [ball_query(point, radius, 12, queries), ball_query(clouds([9], device), radius, 3)]

    assert all(torch.equal(*pair) for pair in both(run))


def test_farthest_points_are_those_of_the_host_and_no_duplicates():
    def run(device):
        duplicates = clouds([12, 5], device)
        duplicates.coord[4:12] = duplicates.coord[:4].repeat(2, 1)
        return [farthest_points(clouds([2500, 1, 150], device), 0.01).rows, farthest_points(duplicates, 2).coord]

    assert all(torch.equal(*pair) for pair in both(run))


def test_points_that_are_not_finite_still_give_rows_of_their_cloud():
    point = clouds([5, 6], DEVICE)
    point.coord[7] = torch.nan
    with switched("1"):
        for rows in (knn(point, 3), ball_query(point, 2.0, 3)):
            assert (point.batch[rows] == point.batch[:, None]).all()
        assert len(farthest_points(point, 0.5).offset) == 2
