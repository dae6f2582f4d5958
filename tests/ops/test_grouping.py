import pytest
import torch
from torch import nn
from torch.nn import functional as F

from plantcept import Point
from plantcept import nn as ops


def assert_alike(found, expected, *inputs, atol=1e-4):
    """In values and in gradients."""
    torch.testing.assert_close(found, expected, atol=atol, rtol=1e-4)
    grad = torch.randn_like(expected)
    for own, plain in zip(*(torch.autograd.grad(out, inputs, grad) for out in (found, expected)), strict=True):
        torch.testing.assert_close(own, plain, atol=atol * float(plain.abs().max() + 1), rtol=1e-4)


@pytest.fixture
def point(device):
    torch.manual_seed(0)
    point = Point(coord=5 * torch.randn(301, 3), feat=torch.randn(301, 37), offset=torch.tensor([200, 201, 301]))
    point = point.to(device)
    point.feat.requires_grad_()
    return point


def test_grouping_equals_indexing(point):
    feat, rows = point.feat, torch.randint(301, (50, 9)).to(point.feat.device)
    minus, weight = feat.new_empty(50, 37).normal_().requires_grad_(), feat.new_empty(50, 9, 3).normal_()
    assert_alike(ops.group(feat, rows, minus).mul_(2), 2 * (feat[rows] - minus[:, None]), feat, minus)
    assert_alike(ops.neighbour_max(feat, rows), feat[rows].amax(dim=1), feat)
    assert_alike(ops.member_max(feat.view(43, 7, 37)), feat.view(43, 7, 37).amax(dim=1), feat)
    for each, inputs in (weight[..., :1], [feat]), (weight.requires_grad_(), [feat, weight]):
        assert_alike(
            ops.neighbour_sum(feat, rows, each),
            torch.einsum("mkg,mkc->mgc", each, feat[rows]),
            *inputs,
        )


@pytest.mark.parametrize("row", [-1, 4])
def test_a_row_that_does_not_exist_never_reaches_a_kernel(row):
    feat, rows = torch.ones(4, 3), torch.tensor([[0, row]])
    with pytest.raises(IndexError, match="4 points"):
        ops.neighbour_max(feat, rows)
    with pytest.raises(IndexError, match="4 points"):
        ops.neighbour_sum(feat, rows, torch.ones(1, 2, 1))


@pytest.mark.parametrize("name", ["sum", "mean", "max"])
def test_segments_equal_a_loop(point, name):
    feat, index = point.feat, torch.randint(7, (301,)).to(point.feat.device)
    reduce = getattr(torch, "amax" if name == "max" else name)
    assert_alike(
        getattr(ops, f"segment_{name}")(feat, index, 8),
        F.pad(torch.stack([reduce(feat[index == each], 0) for each in range(7)]), (0, 0, 0, 1)),
        feat,
    )
    if name != "sum":
        assert_alike(
            getattr(ops, f"cloud_{name}")(feat, point),
            torch.stack([reduce(feat[point.batch == each], 0) for each in range(3)]),
            feat,
        )


def test_segment_softmax_takes_large_logits(point):
    assert_alike(
        ops.segment_softmax(point.feat + 200, point.batch, 3),
        torch.cat([(part + 200).softmax(dim=0) for part in point.feat.split([200, 1, 100])]),
        point.feat,
    )


def test_grid_pooling_gives_the_mean_of_each_occupied_cell(point):
    coarse, cell = ops.grid_pool(point, 4.0)
    grid = torch.cat([((part - part.amin(dim=0)) // 4) for part in point.coord.split([200, 1, 100])])
    keys, expected = torch.cat([point.batch[:, None], grid], dim=1).unique(dim=0, return_inverse=True)
    assert torch.equal(cell, expected) and torch.equal(coarse.batch, keys[:, 0].long())
    means = torch.stack([point.coord[expected == each].mean(dim=0) for each in range(len(keys))])
    torch.testing.assert_close(coarse.coord, means)


def plain_interpolation(feat, coarse, fine, power):
    dense = (fine.coord[:, None] - coarse.coord).norm(dim=2)
    near, rows = dense.masked_fill(fine.batch[:, None] != coarse.batch, torch.inf).topk(3, largest=False)
    return (feat[rows] * F.normalize(1 / (near**power + 1e-8), p=1)[..., None]).sum(dim=1)


@pytest.mark.parametrize("power", [1, 2])
def test_propagation_equals_an_mlp_of_joined_features(point, power):
    coarse = ops.farthest_points(point, 1 / 50)
    coarse.feat = point.feat.new_empty(len(coarse.coord), 5).normal_().requires_grad_()
    layer = ops.Propagation(5, 37, [16, 8], power).to(point.feat.device)

    def plain():
        joined = torch.cat([point.feat, plain_interpolation(coarse.feat, coarse, point, power)], dim=1)
        return layer.rest(layer.first(joined))

    assert_alike(layer(coarse, point).feat, plain(), point.feat, coarse.feat, layer.first.weight)


def test_set_abstraction_equals_an_mlp_of_each_group(point):
    centres = ops.farthest_points(point, 1 / 4)
    rows, layer = ops.ball_query(point, 4, 32, centres), ops.SetAbstraction(37, [16, 24], 4).to(point.feat.device)

    def plain():
        groups = torch.cat([(point.coord[rows] - centres.coord[:, None]) / 4, point.feat[rows]], dim=2)
        return layer.rest(groups @ layer.first.weight.T).amax(dim=1)

    assert_alike(layer(point, rows, centres), plain(), point.feat, layer.first.weight)


@pytest.mark.parametrize("shape", [(700, 3, 3), (130, 17, 100), (300, 7, 600), (5, 4, 8)])
@pytest.mark.parametrize("slope", [0.0, 0.2, 1.0])
@pytest.mark.parametrize("pooled", [False, True])
def test_fused_normalisation_equals_torchs_layers(shape, slope, pooled, device):
    torch.manual_seed(0)
    untied = (torch.randn(shape) * 128).round() / 64 + torch.arange(shape[1])[:, None] / 4096
    feat = (30 + untied).to(device).requires_grad_()
    own, plain = ops.BatchNorm(shape[2], slope).to(device), nn.BatchNorm1d(shape[2]).to(device).double()
    nn.init.normal_(own.weight), nn.init.normal_(own.bias)

    def normalised():
        state = {"weight": own.weight.double(), "bias": own.bias.double()}
        out = torch.func.functional_call(plain, state, feat.double().flatten(0, 1)).view(shape).float()
        return out.amax(dim=1) if pooled else out

    for training in True, False:
        own.train(training), plain.train(training)
        out = normalised()
        clear = out.abs() > 1e-3  # at the kink, rounding decides the gradient
        assert_alike(own(feat, pooled) * clear, F.leaky_relu(out, slope) * clear, feat, own.weight, own.bias)
