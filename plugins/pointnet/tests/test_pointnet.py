import pytest
import torch
from plantcept_pointnet import PointNet, orthogonality_gap

from plantcept import Point


@pytest.fixture
def point():
    torch.manual_seed(0)
    return Point(coord=9 * torch.randn(100, 3), feat=torch.randn(100, 5), offset=torch.tensor([60, 100]))


@pytest.fixture
def backbone():
    """With transforms that are no longer the identity."""
    torch.manual_seed(0)
    backbone = PointNet(5, **PointNet.small)
    for net in backbone.input_transform, backbone.feature_transform:
        torch.nn.init.normal_(net.to_matrix.weight, std=0.05)
    return backbone.eval()


def test_the_published_size_has_the_parameters_of_the_reference_and_trains(point):
    backbone = PointNet(9)
    assert sum(each.numel() for each in backbone.parameters()) + 129 * 13 == pytest.approx(3_529_558, rel=0.002)
    found = backbone(point.with_feat(torch.randn(100, 9)))
    (found.feat.square().mean() + found.losses["orthogonality"]).backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())


@torch.no_grad()
def test_it_equals_the_plain_formulation(backbone, point):
    def matrix(net, feat):
        return net.to_matrix(net.per_cloud(net.per_point(feat).amax(dim=0))).view(net.size, -1) + torch.eye(net.size)

    found, gaps = backbone(point), []
    for span in point.spans():
        coord, feat = point.coord[span] / point.coord[span].norm(dim=1).max(), point.feat[span]
        coord = coord @ matrix(backbone.input_transform, torch.cat([coord, feat], dim=1))
        feat = backbone.first(torch.cat([coord, feat], dim=1))
        aligning = matrix(backbone.feature_transform, feat)
        pooled = backbone.to_pooled(feat @ aligning).amax(dim=0).expand(len(feat), -1)
        expected = backbone.last(backbone.joined(torch.cat([pooled, feat @ aligning], dim=1)))
        torch.testing.assert_close(found.feat[span], expected)
        gaps.append((aligning @ aligning.T - torch.eye(len(aligning))).square().sum().sqrt())
    torch.testing.assert_close(found.losses["orthogonality"], 0.001 * sum(gaps) / 2)


@torch.no_grad()
def test_repeating_points_changes_nothing(backbone, point):
    rows = torch.cat([torch.arange(100), torch.arange(70, 90)])
    repeated = point.subset(rows).with_feat(point.feat[rows])
    torch.testing.assert_close(backbone(repeated).feat, backbone(point).feat[rows])


@torch.no_grad()
def test_the_regulariser_is_zero_for_new_transforms_and_for_rotations(point):
    assert PointNet(5, **PointNet.small)(point).losses["orthogonality"] == 0
    assert orthogonality_gap(torch.linalg.qr(torch.randn(3, 8, 8)).Q) < 1e-5
