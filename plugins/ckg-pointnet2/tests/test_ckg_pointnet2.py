import math

import pytest
import torch
from plantcept_ckg_pointnet2 import CKGPointNet2
from plantcept_ckg_pointnet2.decoder import EdgeAttention
from plantcept_ckg_pointnet2.encoder import CGLUBlock, CKAbstraction, GatedAbstraction, GConv, member_taps
from plantcept_ckg_pointnet2.kan import FastKAN, GroupKAN, radial_basis
from plantcept_ckg_pointnet2.moga import ChannelAggregation, MogaBlock, MultiOrderConv, SpatialAggregation
from plantcept_pointnet2 import PointNet2
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import ball_query, farthest_points, knn

MODULES = {"cglu": CGLUBlock, "kan": GroupKAN, "gconv": GConv, "moga": MogaBlock, "edge_attention": EdgeAttention}
OFF = dict.fromkeys(MODULES, False)


@pytest.fixture
def point():
    torch.manual_seed(0)
    coord = torch.randn(200, 3) * torch.tensor([4, 1, 4])
    return Point(coord=coord, feat=torch.randn(200, 8), offset=torch.tensor([195, 200]))


def test_at_full_size_every_parameter_gets_a_finite_gradient(point):
    backbone = CKGPointNet2(8)
    (backbone(point).feat * torch.randn(200, backbone.out_channels)).mean().backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())


@torch.no_grad()
def test_moving_a_cloud_or_changing_its_batch_mate_changes_none_of_its_features(point):
    torch.manual_seed(0)
    backbone = CKGPointNet2(8, **CKGPointNet2.small)
    for _ in range(40):  # so that its batch statistics fit
        backbone(point)
    moved = Point(coord=point.coord + 8, feat=point.feat.clone(), offset=point.offset)
    moved.feat[195:] += 1
    before, after = (backbone.eval()(each).feat for each in (point, moved))
    torch.testing.assert_close(after[:195], before[:195], atol=1e-3, rtol=1e-3)
    assert before[:195].std(dim=0).mean() > 0.01 and not torch.allclose(after[195:], before[195:])


@torch.no_grad()
def test_with_everything_off_it_is_pointnet2(point):
    baseline, backbone = PointNet2(8, width=0.25, dropout=0), CKGPointNet2(8, width=0.25, dropout=0, **OFF)
    backbone.load_state_dict(baseline.state_dict())
    assert torch.equal(backbone(point).feat, baseline(point).feat)


@pytest.mark.parametrize(
    ("switch", "places"),
    [
        ("cglu", ["down.0", "down.2"]),
        ("kan", ["down.0", "down.2"]),
        ("gconv", ["down.1", "down.3"]),
        ("moga", ["up.0", "up.1", "up.2", "up.3"]),
        ("edge_attention", ["up.0", "up.1", "up.2", "up.3"]),
    ],
)
def test_each_switch_adds_its_own_module_at_the_papers_levels(point, switch, places):
    backbone = CKGPointNet2(8, width=0.125, members=8, **OFF | {switch: True})
    added = {name: each for name, each in backbone.named_modules() if type(each) in MODULES.values()}
    assert {type(each) for each in added.values()} == {MODULES[switch]}
    assert sorted({".".join(name.split(".")[:2]) for name in added}) == places
    backbone(point).feat.sum().backward()
    assert all(each.grad is not None for each in backbone.parameters())


def test_a_basis_is_one_at_its_centre_and_one_over_e_at_the_next():
    found = radial_basis(torch.linspace(-2, 2, 8)[:, None], 8)
    torch.testing.assert_close(found.diagonal(), torch.ones(8))
    torch.testing.assert_close(found.diagonal(1), torch.full((7,), 1 / math.e))
    values = torch.linspace(-3, 3, 6, dtype=torch.float64).view(3, 2).requires_grad_()
    assert torch.autograd.gradcheck(lambda each: radial_basis(each, 8), values)


@torch.no_grad()
def test_fastkan_before_grouping_equals_the_formula_on_each_member(point):
    layer, centres = GroupKAN(8, 6, bases=8, unit=3.2).eval(), farthest_points(point, 1 / 4)
    rows = ball_query(point, 3.2, 8, centres)

    def formula(kan: FastKAN, members):
        bases = torch.exp(-(((kan.norm(members)[..., None] - torch.linspace(-2, 2, 8)) / (4 / 7)) ** 2))
        return torch.einsum("mkig,ogi->mko", bases, kan.spline.weight.view(6, 8, -1)) + kan.base(F.silu(members))

    places = (point.coord[rows] - centres.coord[:, None]) / 3.2
    expected = formula(layer.of_offsets, places) + formula(layer.of_feat, point.feat[rows])
    torch.testing.assert_close(layer(point, rows, centres), expected.flatten(0, 1))


@torch.no_grad()
def test_cglu_pools_over_real_members_and_is_a_plain_glu_with_an_identity_kernel(point):
    block, feat = CGLUBlock(8), point.feat[[0, 1, 2, 0]]
    block.glu.conv.weight.zero_()[0, 0] = 1
    normed = block.pool_norm(feat)
    pooled = feat + normed[:3].mean(dim=0) - normed
    normed = block.glu_norm(pooled)
    expected = pooled + block.glu.out(F.gelu(block.glu.gate(normed)) * block.glu.value(normed))
    taps = member_taps(point, torch.tensor([[0, 1, 2, 0]]), point.subset(torch.tensor([0])))
    torch.testing.assert_close(block(feat, taps), expected)


@pytest.mark.parametrize(
    "build", [lambda: CKAbstraction(8, [8, 8], 3.2, True, True, 8), lambda: GatedAbstraction(8, [8, 8], 3.2)]
)
@torch.no_grad()
def test_a_ball_does_not_depend_on_the_order_of_its_members_or_on_padding(point, build):
    layer, centres = build().eval(), point.subset(torch.arange(20))
    rows = knn(point, 14)[:20]
    shuffled = rows[:, torch.randperm(14)]
    padded = torch.cat([shuffled, shuffled[:, :1].expand(-1, 5)], dim=1)
    torch.testing.assert_close(layer(point, padded, centres), layer(point, rows, centres))


@torch.no_grad()
def test_moga_starts_near_the_identity(point):
    assert 0 < (MogaBlock(8, (25, 25, 49), 4)(point.feat, point) - point.feat).abs().max() < 1e-4


@torch.no_grad()
def test_mogas_three_parts_span_5_13_and_23_positions():
    layer = MultiOrderConv(8, (5, 5, 7))
    for conv in layer.near, layer.middle, layer.far:
        conv.weight.fill_(1)
    taps = (torch.arange(40)[:, None] + torch.arange(layer.neighbours)).clamp(max=40)
    found = layer((torch.arange(40) == 39)[:, None].float().expand(-1, 8), taps)
    assert (found != 0).sum(dim=0).tolist() == [5] + [13] * 3 + [23] * 4


@torch.no_grad()
def test_mogas_two_branches_equal_their_formulas(point):
    spatial, channel, taps = SpatialAggregation(8, (3, 3, 3)), ChannelAggregation(8, 32), knn(point, 9)
    for layer in spatial, channel:
        layer.stress.normal_()
    first = spatial.first(point.feat)
    centred = torch.cat([part - part.mean(dim=0) for part in first.split(point.sizes())])
    stressed = F.silu(first + spatial.stress * centred)
    gated = F.silu(spatial.gate(stressed)) * F.silu(spatial.value(spatial.context(stressed, taps)))
    torch.testing.assert_close(spatial(point.feat, taps, point), point.feat + spatial.out(gated))
    wide = F.gelu(channel.conv(channel.widen(point.feat), taps))
    expected = channel.out(wide + channel.stress * (wide - F.gelu(channel.summary(wide))))
    torch.testing.assert_close(channel(point.feat, taps), expected)


@torch.no_grad()
def test_edge_attention_adds_weighted_edges_of_a_graph_in_feature_space(point):
    layer = EdgeAttention(8, 6)
    found = layer(point.feat, point)
    for span in point.spans():
        feat = point.feat[span]
        edges = feat[torch.cdist(feat, feat).argsort(dim=1)[:, :6]] - feat[:, None]
        weight = layer.score(F.leaky_relu(layer.own(feat)[:, None] + layer.edge(edges), 0.2)).softmax(dim=1)
        torch.testing.assert_close(found[span], feat + (weight * edges).sum(dim=1))
