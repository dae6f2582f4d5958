"""Sparse convolution layers. A layer is submanifold, strided or inverse by the map that it is given."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from plantcept.errors import PlantceptError
from plantcept.nn.dense import BatchNorm
from plantcept.ops.conv.cpu import pack_weight, packed_conv
from plantcept.ops.conv.sparse import sparse_conv
from plantcept.ops.conv.voxels import Voxels
from plantcept.ops.gpu import suits_triton
from plantcept.ops.host import suits_kernels
from plantcept.ops.kernel_map import Epilogue, KernelMap


class _Prepared(nn.Module):
    """A layer that keeps what inference derives from its weights, for as long as that is current."""

    _kept: tuple[tuple, Any] | None = None

    def _prepared(self, make: Callable[[], Any], tensors: list[Tensor], *settings: object) -> Any:
        state = *((each.data_ptr(), each._version) for each in tensors), *settings
        if self._kept is None or self._kept[0] != state:
            self._kept = state, make()
        return self._kept[1]

    def train(self, mode: bool = True) -> Self:
        self._kept = None
        return super().train(mode)


class SparseConv(_Prepared):
    """A convolution without bias. The weight is (size³, in, out), its offsets running with z fastest.

    conv(feat, voxels.neighbours(3))    # submanifold, size 3
    conv(feat, voxels.down)             # strided, size 2: the result lies on voxels.coarser
    conv(coarse_feat, voxels.up)        # inverse, size 2: the result lies on voxels
    """

    def __init__(self, in_channels: int, out_channels: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(size**3, in_channels, out_channels))
        nn.init.normal_(self.weight, std=(size**3 * in_channels) ** -0.5)
        self.precision = torch.float32

    def forward(self, feat: Tensor, kernel: KernelMap) -> Tensor:
        return sparse_conv(feat, self.weight, kernel, self.precision)

    def infer(self, feat: Tensor, kernel: KernelMap, epilogue: Epilogue) -> Tensor:
        """The kernels' fast path without gradients."""
        weight, precision = self.weight, self.precision
        kernel.check(feat, weight)
        if suits_triton(feat):
            from plantcept.ops.gpu.conv import convolve, operand

            rounded = self._prepared(lambda: operand(weight, precision), [weight], precision, "triton")
            return convolve(operand(feat, precision), rounded, kernel.inputs, epilogue)
        panels = self._prepared(lambda: pack_weight(weight, precision), [weight], precision)
        return packed_conv(feat, panels, kernel.inputs, weight.shape[2], epilogue)


class ConvNorm(_Prepared):
    """Convolution, batch normalisation, an optional residual and an optional ReLU."""

    def __init__(self, in_channels: int, out_channels: int, size: int, relu: bool = True, eps: float = 1e-5) -> None:
        super().__init__()
        self.conv = SparseConv(in_channels, out_channels, size)
        self.norm = BatchNorm(out_channels, eps=eps)
        self.relu = relu

    def forward(self, feat: Tensor, kernel: KernelMap, residual: Tensor | None = None) -> Tensor:
        is_inference = not (self.training or torch.is_grad_enabled())
        if is_inference and (suits_kernels(feat) or suits_triton(feat)):
            norm = self.norm
            affine = self._prepared(norm.folded, [norm.weight, norm.bias, norm.running_mean, norm.running_var])
            return self.conv.infer(feat, kernel, Epilogue(affine, residual, self.relu))
        feat = self.norm(self.conv(feat, kernel))
        if residual is not None:
            feat += residual
        return feat.relu_() if self.relu else feat


class ResidualBlock(nn.Module):
    """Two submanifold convolutions of size 3 around a shortcut."""

    def __init__(self, in_channels: int, out_channels: int, eps: float = 1e-5) -> None:
        super().__init__()
        self.first = ConvNorm(in_channels, out_channels, 3, eps=eps)
        self.second = ConvNorm(out_channels, out_channels, 3, eps=eps)
        self.shortcut = None
        if in_channels != out_channels:
            self.shortcut = ConvNorm(in_channels, out_channels, 1, relu=False, eps=eps)

    def forward(self, feat: Tensor, voxels: Voxels) -> Tensor:
        residual = self.shortcut(feat, voxels.neighbours(1)) if self.shortcut else feat
        return self.second(self.first(feat, voxels.neighbours(3)), voxels.neighbours(3), residual)


def from_spconv(weight: Tensor) -> Tensor:
    """A weight of spconv 2.2 or later, (out, size, size, size, in), in the layout of `SparseConv`."""
    out_channels, *sizes, in_channels = weight.shape
    if len(set(sizes)) > 1:
        raise PlantceptError(f"a weight of {tuple(weight.shape)} is no cubic kernel as spconv lays it out since 2.2")
    if sizes[0] == 1:  # whatever its shape says, spconv reads this one's memory as in x out
        return weight.reshape(1, in_channels, out_channels)
    return weight.flatten(1, 3).permute(1, 2, 0)


def set_precision(model: nn.Module, precision: torch.dtype) -> None:
    """Round the operands of every sparse convolution in `model` to float32 or bfloat16."""
    for layer in model.modules():
        if isinstance(layer, SparseConv):
            layer.precision = precision
