"""Layers that backbones share."""

from plantcept.nn.dense import BatchNorm, mlp
from plantcept.nn.edges import EdgeBlock
from plantcept.nn.sparse import ConvNorm, ResidualBlock, SparseConv, segment_mean, set_precision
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
    "segment_mean",
    "set_precision",
]
