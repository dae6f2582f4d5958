"""The layers and operations that backbones share."""

from plantcept.nn.abstraction import GroupLinear, Propagation, SetAbstraction
from plantcept.nn.attention import TableAttention, drop_rates
from plantcept.nn.dense import BatchNorm, Linear, mlp
from plantcept.nn.depthwise import DepthwiseConv
from plantcept.nn.edges import EdgeBlock
from plantcept.nn.kernel_points import KPConv
from plantcept.nn.nearest import NearestPropagation
from plantcept.nn.sparse import ConvNorm, ResidualBlock, SparseConv, from_spconv, set_precision
from plantcept.nn.unet import SparseUNet, level_points
from plantcept.nn.whole_cloud import GlobalContext, unit_coord
from plantcept.ops.curves import CURVES, Patches, curve_codes, curve_patches
from plantcept.ops.feature_knn import feature_knn
from plantcept.ops.grouping import group, neighbour_max, neighbour_sum
from plantcept.ops.levels import cloud_max, cloud_mean, grid_pool, interpolate, interpolation, offsets
from plantcept.ops.member_max import member_max
from plantcept.ops.products import product
from plantcept.ops.search import ball_query, farthest_points, is_padding, knn
from plantcept.ops.segments import segment_max, segment_mean, segment_softmax, segment_sum
from plantcept.ops.sparse_conv import sparse_conv
from plantcept.ops.taps import taps_at, with_zero_row
from plantcept.ops.voxels import Voxels
from plantcept.ops.windows import Pairs, window_pairs, window_partition

__all__ = [
    "CURVES",
    "BatchNorm",
    "ConvNorm",
    "DepthwiseConv",
    "EdgeBlock",
    "GlobalContext",
    "GroupLinear",
    "KPConv",
    "Linear",
    "NearestPropagation",
    "Pairs",
    "Patches",
    "Propagation",
    "ResidualBlock",
    "SetAbstraction",
    "SparseConv",
    "SparseUNet",
    "TableAttention",
    "Voxels",
    "ball_query",
    "cloud_max",
    "cloud_mean",
    "curve_codes",
    "curve_patches",
    "drop_rates",
    "farthest_points",
    "feature_knn",
    "from_spconv",
    "grid_pool",
    "group",
    "interpolate",
    "interpolation",
    "is_padding",
    "knn",
    "level_points",
    "member_max",
    "mlp",
    "neighbour_max",
    "neighbour_sum",
    "offsets",
    "product",
    "segment_max",
    "segment_mean",
    "segment_softmax",
    "segment_sum",
    "set_precision",
    "sparse_conv",
    "taps_at",
    "unit_coord",
    "window_pairs",
    "window_partition",
    "with_zero_row",
]
