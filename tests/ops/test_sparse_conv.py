import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from plantcept import PlantceptError
from plantcept.nn import ConvNorm, SparseConv, Voxels
from plantcept.ops.conv.sparse import gathered_conv, sparse_conv

SIDE = 10
KINDS = {"submanifold 1": 1, "submanifold 3": 3, "submanifold 5": 5, "strided": 2, "inverse": 2}


def random_voxels(seed, device="cpu", count=None):
    torch.manual_seed(seed)
    count = count or int(torch.randint(2, 2500, ()))
    return Voxels.of(torch.randint(SIDE, (count, 3), device=device), torch.randint(2, (count,), device=device))[0]


def layout(kind, voxels):
    """The map, and the voxels of the input and of the output."""
    if kind == "strided":
        return voxels.down, voxels, voxels.coarser
    if kind == "inverse":
        return voxels.up, voxels.coarser, voxels
    return voxels.neighbours(KINDS[kind]), voxels, voxels


def dense_conv(kind, feat, weight, source, target):
    side = SIDE // 2 if kind == "inverse" else SIDE
    grid = feat.new_zeros(2, side, side, side, feat.shape[1]).index_put((source.batch, *source.grid_coord.T), feat)
    grid, cube = grid.permute(0, 4, 1, 2, 3), weight.unflatten(0, [KINDS[kind]] * 3)
    if kind == "inverse":
        out = F.conv_transpose3d(grid, cube.permute(3, 4, 0, 1, 2), stride=2)
    else:
        options = {"stride": 2} if kind == "strided" else {"padding": "same"}
        out = F.conv3d(grid, cube.permute(4, 3, 0, 1, 2), **options)
    return out.permute(0, 2, 3, 4, 1)[target.batch, *target.grid_coord.T]


def assert_matches_dense(conv, kind, widths, precision, voxels):
    kernel, source, target = layout(kind, voxels)
    shapes = (len(source), widths[0]), (KINDS[kind] ** 3, *widths), (len(target), widths[1])
    # Operands that bfloat16 holds exactly, so that both precisions must give the same sums.
    feat, weight, grad = (torch.randn(shape, device=voxels.device).bfloat16().float() for shape in shapes)
    exact = feat.double().requires_grad_(), weight.double().requires_grad_()
    expected = dense_conv(kind, *exact, source, target)
    found = conv(feat.requires_grad_(), weight.requires_grad_(), kernel, precision)
    rounds_sums = precision == torch.bfloat16 and (conv is gathered_conv or voxels.device.type == "cuda")
    for ours, theirs in zip(
        (found, *torch.autograd.grad(found, (feat, weight), grad)),
        (expected, *torch.autograd.grad(expected, exact, grad.double())),
        strict=True,
    ):
        assert ours.shape == theirs.shape
        assert (ours - theirs).abs().max() <= (0.05 if rounds_sums else 1e-5) * theirs.abs().max()


@pytest.mark.parametrize("conv", [sparse_conv, gathered_conv])
@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("widths", [(1, 1), (7, 19), (20, 32)])
@pytest.mark.parametrize("kind", KINDS)
def test_outputs_and_gradients_match_dense_convolution(conv, kind, widths, precision, device):
    assert_matches_dense(conv, kind, widths, precision, random_voxels(sum(widths), device))


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("widths", [(48, 64), (70, 112)])
def test_layers_of_several_tiles_match_dense_convolution(widths, precision):
    assert_matches_dense(sparse_conv, "submanifold 3", widths, precision, random_voxels(0, count=1500))


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("count", [1, 2, 7, 13, 129])
def test_few_voxels_match_dense_convolution(count, precision):
    for kind in KINDS:
        assert_matches_dense(sparse_conv, kind, (5, 32), precision, random_voxels(count, count=count))


@pytest.mark.parametrize("kind", ["submanifold 3", "submanifold 5", "strided", "inverse"])
def test_outputs_match_spconv(kind):
    spconv = pytest.importorskip("spconv.pytorch")
    voxels, size = random_voxels(0, count=600), KINDS[kind]
    kernel, source, target = layout(kind, voxels)

    def rows_in_our_order(tensor):
        return tensor.features[np.lexsort(tensor.indices.numpy().T[::-1])]

    indices = torch.cat([voxels.batch[:, None], voxels.grid_coord], dim=1).int()
    tensor = spconv.SparseConvTensor(torch.randn(len(voxels), 6), indices, [SIDE] * 3, 2)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # with more, spconv's sums differ from call to call
    with torch.no_grad():
        if kind == "inverse":
            tensor = spconv.SparseConv3d(6, 6, 2, stride=2, bias=False, indice_key="down")(tensor)
            layer = spconv.SparseInverseConv3d(6, 9, 2, bias=False, indice_key="down")
        elif kind == "strided":
            layer = spconv.SparseConv3d(6, 9, 2, stride=2, bias=False)
        else:
            layer = spconv.SubMConv3d(6, 9, size, bias=False)
        expected = rows_in_our_order(layer(tensor))
        torch.set_num_threads(threads)
        found = sparse_conv(rows_in_our_order(tensor), layer.weight.flatten(1, 3).permute(1, 2, 0), kernel)
    assert (len(tensor.features), len(expected)) == (len(source), len(target))
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("relu", [True, False])
@pytest.mark.parametrize("width", [19, 32])
def test_fused_inference_matches_the_separate_layers_and_follows_the_weights(relu, width):
    voxels = random_voxels(1)
    layer, feat, residual = (
        ConvNorm(5, width, 3, relu),
        torch.randn(len(voxels), 5),
        torch.randn(len(voxels), width),
    )
    layer(feat + 1, voxels.neighbours(3))
    layer.eval()
    for _ in range(2):
        expected = layer(feat, voxels.neighbours(3), residual)
        with torch.no_grad():
            torch.testing.assert_close(layer(feat, voxels.neighbours(3), residual), expected)
            layer.conv.weight += 0.1


def test_results_do_not_depend_on_the_number_of_threads():
    voxels, threads, results = random_voxels(2, count=2000), torch.get_num_threads(), []
    layer, feat = SparseConv(8, 32, 3), torch.randn(len(voxels), 8, requires_grad=True)
    for count in (1, 2):
        torch.set_num_threads(count)
        out = layer(feat, voxels.neighbours(3))
        results.append((out, *torch.autograd.grad(out, (feat, layer.weight), out)))
        assert torch.get_num_threads() == count
    torch.set_num_threads(threads)
    assert all(map(torch.equal, *results))


def test_a_map_or_input_that_does_not_fit_the_weight_is_refused():
    voxels = random_voxels(3)
    feat, weight = torch.randn(len(voxels), 4), torch.randn(27, 4, 4)
    for wrong in ((feat, weight, voxels.down), (feat[1:], weight, voxels.neighbours(3))):
        with pytest.raises(ValueError, match="does not fit"):
            sparse_conv(*wrong)
    with pytest.raises(ValueError, match="does not fit"):
        sparse_conv(feat[:, :2], weight, voxels.neighbours(3))


def test_the_grid_does_not_wrap_around_and_names_its_limit():
    grid = torch.tensor([[0, 0, 0], [0, 0, 65000], [0, 1, 0], [0, 65000, 0], [1, 0, 0]])
    voxels, _ = Voxels.of(grid, torch.zeros(5, dtype=torch.long))
    assert (voxels.neighbours(3).inputs >= 0).sum(dim=0).tolist() == [3, 1, 3, 1, 3]
    with pytest.raises(PlantceptError, match="100000"):
        Voxels.of(torch.tensor([[0, 0, 100_000]]), torch.zeros(1, dtype=torch.long))


def run_python(code, tmp_path, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | environment
    return subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True, text=True)


def test_the_tiles_of_other_processors_give_the_same_results(tmp_path):
    code = f"""
import runpy, torch
from plantcept.ops.conv import kernels as conv_kernels
heights = conv_kernels._HEIGHTS = (6,) if conv_kernels.TILE_PANELS > 1 else (12, 8, 8, 6)
conv_kernels.TILE_PANELS, conv_kernels.TILE_ROWS = len(heights), max(heights)
tests = runpy.run_path({__file__!r})
voxels = tests["random_voxels"](0)
tests["assert_matches_dense"](tests["sparse_conv"], "submanifold 3", (35, 83), torch.bfloat16, voxels)
print(conv_kernels.convolve.stats.cache_misses.total())
"""
    assert run_python(code, tmp_path).stdout.strip() == "1"


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="compiles for x86")
def test_the_kernel_compiles_to_bfloat16_instructions_for_a_processor_that_has_them(tmp_path):
    code = """
from plantcept.ops.conv.kernels import convolve
convolve.compile(
    "void(i4[:, ::1], i4[:, :, :, ::1], i4[:, ::1], f4[:, ::1], i8, i8, f4[:, ::1], f4[:, ::1], f8)"
)
print(convolve.inspect_asm(convolve.signatures[0]), flush=True)
"""
    features = "+avx2,+fma,+avx512f,+avx512bw,+avx512vl,+avx512dq,+avx512bf16"
    assembly = run_python(code, tmp_path, NUMBA_CPU_NAME="cooperlake", NUMBA_CPU_FEATURES=features).stdout
    assert assembly.count("vdpbf16ps") >= 12
