"""The layers and operations that backbones share."""

from plantcept.nn.abstraction import GroupLinear, SetAbstraction
from plantcept.nn.attention import TableAttention, drop_rates, feed_forward
from plantcept.nn.blocks import Blocks
from plantcept.nn.dense import BatchNorm, Linear, MLPTail, mlp
from plantcept.nn.depthwise import DepthwiseConv
from plantcept.nn.edges import EdgeBlock
from plantcept.nn.kernel_points import KPConv
from plantcept.nn.organs import batch_organs, has_known_organ
from plantcept.nn.propagation import NearestPropagation, Propagation, TransitionUp
from plantcept.nn.sparse import ConvNorm, ResidualBlock, SparseConv, from_spconv, set_precision
from plantcept.nn.unet import SparseUNet, VoxelLevels
from plantcept.nn.whole_cloud import GlobalContext, unit_coord
from plantcept.ops.attention.curves import CURVES, Patches, curve_codes, curve_patches
from plantcept.ops.attention.windows import Pairs, window_pairs, window_partition
from plantcept.ops.conv.sparse import sparse_conv
from plantcept.ops.conv.voxels import Voxels
from plantcept.ops.dense.products import product
from plantcept.ops.point_conv.taps import taps_at, with_zero_row
from plantcept.ops.pooling.grouping import group, member_max, neighbour_max, neighbour_sum
from plantcept.ops.pooling.levels import (
    cloud_max,
    cloud_mean,
    edge_geometry,
    grid_pool,
    interpolate,
    interpolation,
    offsets,
)
from plantcept.ops.pooling.segments import segment_max, segment_mean, segment_softmax, segment_sum
from plantcept.ops.search.batched import ball_query, farthest_points, is_padding, knn
from plantcept.ops.search.feature_knn import feature_knn

__all__ = [
    "CURVES",
    "BatchNorm",
    "Blocks",
    "ConvNorm",
    "DepthwiseConv",
    "EdgeBlock",
    "GlobalContext",
    "GroupLinear",
    "KPConv",
    "Linear",
    "MLPTail",
    "NearestPropagation",
    "Pairs",
    "Patches",
    "Propagation",
    "ResidualBlock",
    "SetAbstraction",
    "SparseConv",
    "SparseUNet",
    "TableAttention",
    "TransitionUp",
    "VoxelLevels",
    "Voxels",
    "ball_query",
    "batch_organs",
    "cloud_max",
    "cloud_mean",
    "curve_codes",
    "curve_patches",
    "drop_rates",
    "edge_geometry",
    "farthest_points",
    "feature_knn",
    "feed_forward",
    "from_spconv",
    "grid_pool",
    "group",
    "has_known_organ",
    "interpolate",
    "interpolation",
    "is_padding",
    "knn",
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
