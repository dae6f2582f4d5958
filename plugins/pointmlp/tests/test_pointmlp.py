import pytest
import torch
from plantcept_pointmlp import GeometricAffine, PointMLP, Stage

from plantcept import Point
from plantcept.nn import farthest_points, knn


@pytest.fixture
def point():
    torch.manual_seed(0)
    return Point(coord=4 * torch.randn(200, 3), feat=torch.randn(200, 6), offset=torch.tensor([120, 200]))


def test_the_published_size_has_the_reference_count_and_trains(point):
    network = PointMLP(6)
    count = sum(each.numel() for each in network.parameters()) + 50 * (network.out_channels + 1)
    assert count == pytest.approx(16_741_898, rel=0.002)
    network(point).feat[:, 0].relu().mean().backward()
    assert all(each.grad.isfinite().all() for each in network.parameters())
    assert network.down[0].affine.alpha.grad.any()


def test_each_cloud_is_normalised_by_a_deviation_of_its_own(point):
    centres, affine = farthest_points(point, 1 / 4), GeometricAffine(6)
    rows = knn(point, 8, centres)
    found = affine(point.feat, rows, centres).detach()
    assert [float(part.std()) for part in found.split(centres.sizes())] == pytest.approx([1, 1], abs=1e-3)
    scaled = point.feat * torch.tensor([3.0, 50.0])[point.batch, None]
    torch.testing.assert_close(affine(scaled, rows, centres), found, atol=1e-3, rtol=0)
    changed = torch.cat([point.feat[:120], torch.rand(80, 6)])
    assert torch.equal(affine(changed, rows, centres)[:30], found[:30])


def test_a_stage_equals_the_plain_formula(point):
    point = Point(coord=point.coord, feat=point.feat, offset=point.offset[1:])
    stage, centres = Stage(6, 16, blocks=2, neighbours=8, unit=2), farthest_points(point, 1 / 4)
    alpha, beta = (torch.nn.init.normal_(each) for each in (stage.affine.alpha, stage.affine.beta))
    values = torch.cat([point.feat, point.coord / 2], dim=1)
    differences = values[knn(point, 8, centres)] - values[centres.rows, None]
    normalised = alpha * differences / (differences.std(correction=0) + 1e-5) + beta
    edges = torch.cat([normalised, point.feat[centres.rows, None].expand(-1, 8, -1)], dim=2)
    weight = torch.cat([stage.from_group.weight, stage.from_centre.weight], dim=1)
    expected = stage.after(stage.before(edges @ weight.T).amax(dim=1))
    torch.testing.assert_close(stage(point).feat, expected, atol=1e-4, rtol=1e-4)
