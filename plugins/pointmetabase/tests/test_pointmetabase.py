import pytest
import torch
from plantcept_pointmetabase import Aggregation, Balls, PointMetaBase, Stage

from plantcept import Point
from plantcept.nn import farthest_points


@pytest.fixture
def point():
    torch.manual_seed(0)
    return Point(coord=3 * torch.randn(300, 3), feat=torch.randn(300, 4), offset=torch.tensor([300]))


def test_the_published_size_has_the_reference_count_and_trains(point):
    network = PointMetaBase(4)
    assert sum(each.numel() for each in network.parameters()) + 13 * (network.out_channels + 1) == 2_737_677
    network(point).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in network.parameters())
    assert network.down[0].block_balls.psi[0].weight.grad.any()


def test_aggregation_equals_the_maximum_over_a_whole_ball(point):
    balls, layer, centres = Balls(8, 2.5, 300).eval(), Aggregation(4, 8).eval(), farthest_points(point, 1 / 4)
    offset = (point.coord - centres.coord[:, None]) / 2.5
    expected = (layer.phi(point.feat) + balls.psi(offset)) * (offset.norm(dim=2, keepdim=True) <= 1)
    torch.testing.assert_close(layer(point.feat, *balls(point, centres)), expected.amax(dim=1))


def test_phi_sees_each_point_once_and_the_blocks_share_one_psi(point):
    stage, phi, psi = Stage(4, 8, blocks=3, radius=2.5, members=16), [], []
    for layer in stage.modules():
        if isinstance(layer, Aggregation):
            layer.phi.register_forward_pre_hook(lambda _, inputs: phi.append(inputs[0].shape))
    stage.block_balls.psi.register_forward_pre_hook(lambda _, inputs: psi.append(inputs[0].shape))
    stage(point)
    assert phi == [(300, 4), (75, 8), (75, 8), (75, 8)]
    assert psi == [(75, 16, 3)]


def test_scaling_positions_and_radii_together_changes_nothing(point):
    one, other = (PointMetaBase(4, **PointMetaBase.small | {"radius": radius}) for radius in (2, 8))
    other.load_state_dict(one.state_dict())
    torch.testing.assert_close(one(point).feat, other(Point(point, coord=4 * point.coord)).feat, atol=1e-3, rtol=0)
