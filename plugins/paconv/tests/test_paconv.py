import pytest
import torch
from plantcept_paconv import PAConv, PAConvNet

from plantcept import Point
from plantcept.nn import edge_geometry, knn


@pytest.fixture
def point():
    torch.manual_seed(0)
    return Point(coord=3 * torch.randn(120, 3), feat=torch.randn(120, 6), offset=torch.tensor([100, 120]))


def edges(feat, rows):
    return torch.cat([feat[rows] - feat[:, None], feat[rows]], dim=2)


def test_it_has_the_parameters_of_the_reference_but_for_its_category_input_and_those_without_effect():
    count = sum(each.numel() for each in PAConvNet(3).parameters()) + 129 * 50
    category, bias, unused = 16 * 64 + 2 * 64 + 64 * 256, 64, 64
    assert count + category + bias + unused == 1_064_274


def test_it_equals_building_a_kernel_for_each_edge(point):
    conv, rows, feat = PAConv(6, 16, 4, [8]), knn(point, 9), point.feat.requires_grad_()
    geometry = edge_geometry(point, rows, point.coord / 5, 1.0)
    kernels = torch.einsum("nkm,omc->nkco", conv.scores(geometry), conv.bank)
    found, plain = conv(feat, rows, geometry), conv.norm(torch.einsum("nkc,nkco->no", edges(feat, rows), kernels))
    torch.testing.assert_close(found, plain, atol=1e-4, rtol=0)
    grads = [torch.autograd.grad(out.square().mean(), [feat, *conv.parameters()]) for out in (found, plain)]
    torch.testing.assert_close(*grads, atol=1e-5, rtol=1e-3)


@torch.no_grad()
def test_a_bank_of_equal_matrices_is_a_plain_sum_over_edges(point):
    conv, rows = PAConv(6, 16, 4, [8]), knn(point, 9)
    conv.bank[:, 1:] = conv.bank[:, :1]
    plain = conv.norm(edges(point.feat, rows).sum(dim=1) @ conv.bank[:, 0].T)
    torch.testing.assert_close(conv(point.feat, rows, torch.randn(120, 9, 10)), plain, atol=1e-4, rtol=0)


def test_scores_are_shares_that_follow_positions_and_not_features(point):
    backbone, scores = PAConvNet(6), []
    backbone.convs[-1].scores.register_forward_hook(lambda *call: scores.append(call[2].detach()))
    for each in point, point.with_feat(torch.randn(120, 6)), Point(point, coord=point.coord.flip(1)):
        out = backbone(each)
    torch.testing.assert_close(scores[0].sum(dim=2), torch.ones(120, 30))
    assert torch.equal(scores[0], scores[1]) and (scores[0] - scores[2]).abs().max() > 0.01
    out.square().sum().backward()
    assert all(each.grad.abs().max() > 0 for each in backbone.parameters())
