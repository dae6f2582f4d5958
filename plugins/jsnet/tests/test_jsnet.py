import pytest
import torch
from plantcept_jsnet import EmbeddingHead, JSNet
from plantcept_jsnet.backbone import Fusion, Ladder
from plantcept_jsnet.point_conv import DepthwisePointConv, PointConv

from plantcept import Point
from plantcept.nn import farthest_points, interpolate, knn


@pytest.fixture
def point():
    torch.manual_seed(0)
    return Point(coord=4 * torch.randn(200, 3), feat=torch.randn(200, 9), offset=torch.tensor([200]))


def test_the_published_size_has_the_reference_count_and_each_branch_trains_both_decoders(point):
    network = JSNet(9)
    parameters = [*network.parameters(), *EmbeddingHead(network).parameters()]
    count = sum(each.numel() for each in parameters) + 13 * (network.out_channels + 1)
    assert count == pytest.approx(8_085_805, rel=0.005)
    found = network(point)
    decoders = [each.mlps[-1][0].weight for each in (network.semantic, network.instance)]
    for branch in found.feat, found.organ_feat:
        grads = torch.autograd.grad(branch.square().mean(), decoders, retain_graph=True)
        assert all(grad.abs().max() > 1e-6 for grad in grads)


def test_point_conv_equals_the_plain_formula(point):
    layer, centres = PointConv(9, (8, 8, 6), 4, neighbours=12, unit=2.5, variance=5), farthest_points(point, 1 / 4)
    distance, rows = (point.coord[:, None] - point.coord).norm(dim=2), knn(point, 12, centres)
    inside = distance <= 2.5
    inverse = (inside.sum(dim=1) / (torch.exp(-(distance**2) / 10) * inside).sum(dim=1))[rows]
    scale = layer.scale((inverse / inverse.amax(dim=1, keepdim=True))[..., None])[..., 0]
    offset = (point.coord[rows] - centres.coord[:, None]) / 2.5
    hidden = layer.rest(torch.cat([offset, point.feat[rows]], dim=2) @ layer.first.weight.T)
    expected = layer.out(torch.einsum("ij,ijw,ijh->iwh", scale, layer.filters(offset), hidden).flatten(1))
    torch.testing.assert_close(layer(point, centres).feat, expected, atol=1e-3, rtol=1e-3)


def test_depthwise_point_conv_equals_the_plain_formula(point):
    layer, rows = DepthwisePointConv(9, 4), knn(point, 6)
    offset = point.coord[rows] - point.coord[:, None]
    weight = torch.cat([last(layer.filters(offset)) for last in (layer.for_offset, layer.for_feat)], dim=2)
    expected = layer.norm((torch.cat([offset, point.feat[rows]], dim=2) * weight).sum(dim=1))
    torch.testing.assert_close(layer(point.feat, rows, offset), expected, atol=1e-4, rtol=1e-4)


def test_fusion_equals_the_plain_formula(point):
    levels, fusion = [point, farthest_points(point, 1 / 4), farthest_points(point, 1 / 16)], Fusion([3, 5, 8])
    feats = [torch.randn(len(level.coord), width) for level, width in zip(levels, [3, 5, 8], strict=True)]
    second, third = (interpolate(feats[level], levels[level], point) for level in (1, 2))
    expected = fusion.norm(fusion.linear(torch.cat([feats[0], second], dim=1) + third))
    torch.testing.assert_close(fusion(feats, Ladder(levels, 4, 1)), expected, atol=1e-4, rtol=1e-4)
