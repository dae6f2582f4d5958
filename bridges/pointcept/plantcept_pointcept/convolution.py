"""Runs spconv's layers through plantcept's sparse convolution when they are on a CPU.

There spconv has no backward pass, and its forward pass is right on one thread only. The weights stay spconv's own,
so a run moves between a CPU and a GPU.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import torch
from spconv.pytorch import SparseConvTensor
from spconv.pytorch.conv import SparseConvolution
from torch import Tensor, nn

from plantcept import PlantceptError
from plantcept.nn import Voxels, from_spconv, sparse_conv


class _Sites(NamedTuple):
    """A sparse tensor's rows, as voxels."""

    indices: Tensor
    shape: list[int]
    voxels: Voxels
    voxel_of_row: Tensor
    row_of_voxel: Tensor


def use_our_convolution(model: nn.Module) -> None:
    for layer in model.modules():
        if isinstance(layer, SparseConvolution):
            layer.forward = partial(_convolved, layer)


def _convolved(layer: Any, tensor: SparseConvTensor) -> SparseConvTensor:
    if not tensor.features.is_cpu:
        return type(layer).forward(layer, tensor)
    _check(layer)
    source = _sites(tensor.indices, tensor.spatial_shape, tensor.indice_dict)
    if layer.inverse:
        target = tensor.indice_dict[layer.indice_key]
        kernel = target.voxels.up
    elif layer.subm or layer.conv1x1:
        target, kernel = source, source.voxels.neighbours(layer.kernel_size[0])
    else:
        tensor.indice_dict[layer.indice_key], coarser = source, source.voxels.coarser
        indices = torch.column_stack([coarser.batch, coarser.grid_coord]).int()
        target = _sites(indices, [-(-size // 2) for size in source.shape], tensor.indice_dict)
        kernel = source.voxels.down
    feat = sparse_conv(tensor.features.index_select(0, source.row_of_voxel), from_spconv(layer.weight), kernel)
    feat = feat.index_select(0, target.voxel_of_row)
    feat = feat if layer.bias is None else feat + layer.bias
    return SparseConvTensor(feat, target.indices, target.shape, tensor.batch_size, indice_dict=tensor.indice_dict)


def _check(layer: Any) -> None:
    size, stride, padding = layer.kernel_size, layer.stride, layer.padding
    is_halving = size == [2] * 3 and (layer.inverse or (stride, padding) == ([2] * 3, [0] * 3))
    is_submanifold = (layer.subm or layer.conv1x1) and size == [size[0]] * 3 and size[0] % 2 == 1
    if not (is_halving or is_submanifold) or layer.dilation != [1] * 3 or layer.transposed:
        raise PlantceptError(f"spconv cannot train on a CPU, and plantcept has no convolution like {layer}")


def _sites(indices: Tensor, shape: list[int], known: dict) -> _Sites:
    """CachedTask with spconv's own tables, by the identity of the indices, which every layer of a level shares."""
    if id(indices) not in known:
        voxels, voxel_of_row = Voxels.of(indices[:, 1:], indices[:, 0])
        row_of_voxel = voxel_of_row.new_empty(len(voxels)).index_copy_(0, voxel_of_row, torch.arange(len(indices)))
        known[id(indices)] = _Sites(indices, shape, voxels, voxel_of_row, row_of_voxel)
    return known[id(indices)]
