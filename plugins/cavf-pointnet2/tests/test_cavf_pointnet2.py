import pytest
import torch
from plantcept_cavf_pointnet2 import AnchoredAbstraction, CAVFPointNet2, ContextAnchorAttention, strips
from plantcept_pointnet2 import PointNet2MSG

from plantcept import Point, registry
from plantcept.models.losses import SesameVarifocal
from plantcept.nn import ball_query, farthest_points


@pytest.fixture
def point():
    torch.manual_seed(0)
    coord = torch.randn(300, 3) * torch.tensor([5, 1, 5])
    return Point(coord=coord, feat=torch.randn(300, 9), offset=torch.tensor([200, 300]))


def test_the_published_size_trains_with_the_papers_loss(point):
    backbone = CAVFPointNet2(9)
    backbone(point).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())
    assert registry.load("losses", backbone.loss) is SesameVarifocal


@torch.no_grad()
def test_without_attention_it_is_multi_scale_pointnet2(point):
    baseline, backbone = PointNet2MSG(9, width=0.25, dropout=0), CAVFPointNet2(9, caa=False, width=0.25, dropout=0)
    backbone.load_state_dict(baseline.state_dict())
    assert torch.equal(backbone(point).feat, baseline(point).feat)


@torch.no_grad()
def test_an_impulse_moves_the_gate_only_within_the_square_of_its_strips():
    torch.manual_seed(0)
    coord = torch.cartesian_prod(torch.arange(-20.0, 21), torch.zeros(1), torch.arange(-7.0, 8))
    taps = strips(Point(coord=coord, offset=torch.tensor([len(coord)])), 11, 1.0)
    layer, from_impulse = ContextAnchorAttention(16, 11), (coord - torch.tensor([12, 0, 0])).abs().amax(dim=1)
    calm, moved = (layer((size * (from_impulse == 0))[:, None].expand(-1, 16), *taps) for size in (0.0, 5.0))
    assert moved.min() > 0 and moved.max() < 1
    assert torch.equal((moved != calm).any(dim=1), from_impulse <= 5)


def test_strips_follow_the_plant_when_it_is_turned_and_shuffled(point):
    order = torch.cat([torch.randperm(200), 200 + torch.randperm(100)])
    turn = torch.tensor([[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, 1]])
    other = Point(coord=point.coord[order] @ turn, offset=point.offset)
    for found, expected in zip(strips(other, 11, 1.6), strips(point, 11, 1.6), strict=True):
        assert torch.equal(torch.cat([order, torch.tensor([300])])[found], expected[order])


@torch.no_grad()
def test_gating_after_the_maximum_equals_gating_each_member(point):
    layer, centres = AnchoredAbstraction(9, [[8, 16]], 3.2, 8, 11), farthest_points(point, 1 / 4)
    rows = ball_query(point, 3.2, 8, centres)
    members = layer.scales[0].rest(layer.scales[0].first(point, rows, centres))
    anchors = torch.stack([ball[: len(each.unique())].mean(dim=0) for ball, each in zip(members, rows, strict=True)])
    gate = layer.attention[0](anchors, *strips(centres, 11, 1.6))
    torch.testing.assert_close(layer(point).feat, (members * gate[:, None]).amax(dim=1))
