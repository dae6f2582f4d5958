"""Layers that backbones share."""

from plantcept.nn.dense import BatchNorm, mlp
from plantcept.nn.edges import EdgeBlock
from plantcept.nn.sparse import ConvNorm, ResidualBlock, SparseConv, set_precision, voxel_mean
from plantcept.nn.unet import SparseUNet, level_points
from plantcept.ops.voxels import Voxels

__all__ = [
    "BatchNorm",
    "ConvNorm",
    "EdgeBlock",
    "ResidualBlock",
    "SparseConv",
    "SparseUNet",
    "Voxels",
    "level_points",
    "mlp",
    "set_precision",
    "voxel_mean",
]
