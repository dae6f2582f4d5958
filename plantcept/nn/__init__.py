"""The layers and operations that backbones share."""

from plantcept.nn.abstraction import GroupLinear, Propagation, SetAbstraction
from plantcept.nn.dense import BatchNorm, mlp
from plantcept.nn.depthwise import DepthwiseConv
from plantcept.nn.edges import EdgeBlock
from plantcept.nn.kernel_points import KPConv
from plantcept.nn.sparse import ConvNorm, ResidualBlock, SparseConv, set_precision
from plantcept.nn.unet import SparseUNet, level_points
from plantcept.nn.whole_cloud import GlobalContext, unit_coord
from plantcept.ops.feature_knn import feature_knn
from plantcept.ops.grouping import group, neighbour_max, neighbour_sum
from plantcept.ops.levels import cloud_max, cloud_mean, grid_pool, interpolate, interpolation, offsets
from plantcept.ops.search import ball_query, farthest_points, is_padding, knn
from plantcept.ops.segments import segment_max, segment_mean, segment_softmax, segment_sum
from plantcept.ops.taps import taps_at, with_zero_row
from plantcept.ops.voxels import Voxels

__all__ = [
    "BatchNorm",
    "ConvNorm",
    "DepthwiseConv",
    "EdgeBlock",
    "GlobalContext",
    "GroupLinear",
    "KPConv",
    "Propagation",
    "ResidualBlock",
    "SetAbstraction",
    "SparseConv",
    "SparseUNet",
    "Voxels",
    "ball_query",
    "cloud_max",
    "cloud_mean",
    "farthest_points",
    "feature_knn",
    "grid_pool",
    "group",
    "interpolate",
    "interpolation",
    "is_padding",
    "knn",
    "level_points",
    "mlp",
    "neighbour_max",
    "neighbour_sum",
    "offsets",
    "segment_max",
    "segment_mean",
    "segment_softmax",
    "segment_sum",
    "set_precision",
    "taps_at",
    "with_zero_row",
    "unit_coord",
]
