"""What can be known of Triton's kernels without a GPU: they give the right results, and they compile."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from plantcept import PlantceptError, Point
from plantcept.nn import Voxels
from plantcept.ops.gpu import SWITCH, uses_triton
from plantcept.ops.kernel_map import Epilogue
from plantcept.ops.runtime.devices import choose_device

TARGETS = [int(each) for each in os.environ.get("PLANTCEPT_TEST_SM", "80").split()]
LEAST_SHARED_MEMORY = 64 * 1024


def test_the_kernels_are_used_only_on_a_gpu_and_when_asked_for(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.delenv(SWITCH, raising=False)
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    assert not uses_triton(torch.device("cuda"))
    monkeypatch.setenv(SWITCH, "1")
    assert uses_triton(torch.device("cuda")) and not uses_triton(torch.device("cpu"))


@pytest.mark.parametrize(("setting", "message"), [("1", "Triton, which is not installed"), ("yes", "must be 1 or 0")])
def test_a_wish_that_cannot_be_met_is_refused(setting, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    monkeypatch.setenv(SWITCH, setting)
    with pytest.raises(PlantceptError, match=message):
        choose_device("cpu")


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU runs them")
def test_the_kernels_pass_their_tests_in_the_interpreter():
    pytest.importorskip("triton")
    command = [sys.executable, "-m", "pytest", "-q", str(Path(__file__).with_name("test_triton_kernels.py"))]
    done = subprocess.run(command, env=os.environ | {"TRITON_INTERPRET": "1"}, capture_output=True, text=True)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr


@pytest.fixture(params=TARGETS, ids="sm_{}".format)
def compiled(request, monkeypatch, tmp_path):
    """Each launch only compiles its kernel, as it would on that GPU, and adds it to this list."""
    triton, kernels = pytest.importorskip("triton"), []
    target = triton.backends.compiler.GPUTarget("cuda", request.param, 32)
    gpu = SimpleNamespace(
        get_current_target=lambda: target, get_current_device=lambda: target, get_current_stream=lambda _: 0
    )
    run = triton.JITFunction.run

    def compile_only(self, *arguments, warmup, **options):
        kernels.append(run(self, *arguments, warmup=True, **options))

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(type(triton.runtime.driver), "active", gpu)
    monkeypatch.setattr(triton.JITFunction, "run", compile_only)
    yield kernels
    assert all(each.asm["cubin"] and each.metadata.shared <= LEAST_SHARED_MEMORY for each in kernels)


@pytest.mark.parametrize(("precision", "widths"), [(torch.bfloat16, (64, 96)), (torch.float32, (7, 19))])
def test_convolution_compiles_once_for_any_number_of_rows(compiled, precision, widths):
    from plantcept.ops.gpu.conv import TritonConv, convolve

    weight = torch.zeros(27, *widths, requires_grad=True)
    for rows in (1, 32, 1111):
        kernel = Voxels.of(torch.arange(rows)[:, None].expand(-1, 3), torch.zeros(rows))[0].neighbours(3)
        feat = torch.zeros(rows, widths[0], requires_grad=True)
        (out := TritonConv.apply(feat, weight, kernel, precision)).sum().backward()
        convolve(feat.to(precision), weight.to(precision), kernel.inputs, Epilogue(torch.ones(2, widths[1]), out, True))
    assert (len(compiled), len(set(compiled))) == (12, 4)
    assert not any("tf32" in each.asm["ptx"] for each in compiled)


def test_searches_compile_once_for_any_clouds(compiled):
    from plantcept.ops.gpu import search

    for ends in ([1], [5, 32]):
        point = Point(coord=torch.zeros(ends[-1], 3), offset=torch.tensor(ends))
        search.knn(point, len(ends), point)
        search.ball_query(point, ends[0], len(ends), point)
        search.farthest_rows(point, [1] * len(ends))
    assert (len(compiled), len(set(compiled))) == (6, 3)
