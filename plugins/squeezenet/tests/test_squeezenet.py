import pytest
import torch
from plantcept_squeezenet import SqueezeNet
from plantcept_squeezenet.layers import ASPP, Fire, SqueezeReweight, corner_taps

from plantcept import Point


@pytest.fixture
def point():
    torch.manual_seed(0)
    coord = torch.randn(300, 3) * torch.tensor([4, 1, 4])
    return Point(coord=coord, feat=torch.randn(300, 5), offset=torch.tensor([200, 300]))


def count(backbone, kind):
    return sum(isinstance(each, kind) for each in backbone.modules())


def test_the_full_size_has_the_papers_thirteen_fire_layers_and_trains(point):
    backbone = SqueezeNet(5)
    assert [count(backbone, kind) for kind in (Fire, SqueezeReweight, ASPP)] == [13, 3, 1]
    backbone(point).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())


@pytest.mark.parametrize(("switch", "part"), [("fire", ".squeeze."), ("reweight", ".reweight."), ("aspp", "aspp.")])
@torch.no_grad()
def test_each_layer_can_be_switched_off(point, switch, part):
    whole, ablated = SqueezeNet(5, width=0.125), SqueezeNet(5, width=0.125, **{switch: False})
    assert [any(part in key for key in each.state_dict()) for each in (whole, ablated)] == [True, False]
    assert [level.feat.shape[1] for level in ablated(point).levels] == ablated.level_channels


@torch.no_grad()
def test_fire_has_the_parameters_of_the_original_and_its_first_half_ignores_neighbours(point):
    layer, feat, taps = Fire(96, 16, 128).eval(), torch.randn(300, 96), corner_taps(point, 1.0)
    assert sum(each.numel() for each in layer.parameters()) == 11_920 + 144  # normalisation adds a scale to each bias
    changed = layer(feat + 9 * (torch.arange(300) == 7)[:, None], taps) != layer(feat, taps)
    assert torch.equal(changed[:, :64].any(dim=1), torch.arange(300) == 7)
    assert torch.equal(changed[:, 64:].any(dim=1), (taps == 7).any(dim=1)) and (taps == 7).sum() > 1


def test_taps_do_not_depend_on_row_order(point):
    order = torch.cat([torch.randperm(200), 200 + torch.randperm(100)])
    found = corner_taps(point.subset(order), 1.0)
    assert torch.equal(torch.cat([order, torch.tensor([300])])[found], corner_taps(point, 1.0)[order])


@torch.no_grad()
def test_reweighting_scales_a_channel_alike_throughout_a_cloud(point):
    layer = SqueezeReweight(5)
    point.feat[200:] += 3
    first, second = (layer(point.feat, point) / point.feat).split(point.sizes())
    for gains in first, second:
        torch.testing.assert_close(gains, gains[:1].expand_as(gains))
        assert 0 < gains.min() < gains.max() < 1
    assert not torch.allclose(first[0], second[0])


@torch.no_grad()
def test_reweighting_sees_only_the_mean_of_its_own_cloud(point):
    layer, changed = SqueezeReweight(5), point.feat.clone()
    changed[1:200] = changed[1:200].mean(dim=0)
    changed[200:] += 3
    torch.testing.assert_close(layer(changed, point)[0], layer(point.feat, point)[0])


@torch.no_grad()
def test_a_branch_of_aspp_answers_an_impulse_at_its_rate_and_otherwise_alike_everywhere():
    torch.manual_seed(0)
    coord = torch.cartesian_prod(*[torch.arange(-3.0, 4)] * 3)
    point, layer = Point(coord=coord, offset=torch.tensor([343])), ASPP(4, 16, (1, 2)).eval()
    found = layer((coord == 0).all(dim=1, keepdim=True) * torch.full((4,), 9.0), point, 1.0)
    for rate, branch in zip((1, 2), found.split(16, dim=1), strict=True):
        reached = (coord == 0).all(dim=1) | (coord.abs() == rate).all(dim=1)
        assert torch.equal((branch - branch[0]).abs().amax(dim=1) > 1e-5, reached)
        assert branch[0].any()
