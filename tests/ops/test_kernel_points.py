import pytest
import torch

from plantcept import Point
from plantcept.nn import KPConv, ball_query, farthest_points


def cloud(coord, feat=None):
    return Point(coord=coord, feat=feat, offset=torch.tensor([len(coord)]))


def matrices(layer):
    return layer.linear.weight.view(layer.linear.out_features, 15, -1).permute(1, 2, 0)


@pytest.mark.parametrize(("channels", "dtype"), [(3, torch.float32), (37, torch.float32), (8, torch.float64)])
def test_it_equals_the_sum_over_all_pairs_in_a_ball(channels, dtype, device):
    torch.manual_seed(0)
    point = Point(coord=2 * torch.randn(90, 3), feat=torch.randn(90, channels), offset=torch.tensor([70, 71, 90]))
    point = point.with_feat(point.feat.to(dtype)).to(device)
    layer = KPConv(channels, 5, radius=2.5, influence=1.2).to(device, dtype)
    inputs, centres = (point.feat.requires_grad_(), layer.linear.weight), farthest_points(point, 1 / 2)
    found = layer(point, ball_query(point, 2.5, 70, centres), centres)

    offset = point.coord - centres.coord[:, None]
    inside = (offset.norm(dim=2) <= 2.5) & (point.batch == centres.batch[:, None])
    weight = (1 - (offset[:, :, None] - layer.kernel).norm(dim=3) / 1.2).relu() * inside[..., None]
    expected = torch.einsum("ijm,jc,mcd->id", weight, point.feat, matrices(layer))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    grad = torch.randn_like(found)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, grad) for y in (found, expected)), atol=1e-4, rtol=1e-4)


def test_a_neighbour_on_a_kernel_point_meets_that_matrix_alone():
    torch.manual_seed(0)
    layer, feat, centre = KPConv(4, 5, radius=2.5, influence=1.2), torch.randn(1, 4), cloud(torch.zeros(1, 3))
    padded = torch.zeros(1, 6, dtype=torch.long)
    for place, matrix in zip(layer.kernel, matrices(layer), strict=True):
        torch.testing.assert_close(layer(cloud(place[None], feat), padded, centre), feat @ matrix)
    assert not layer(cloud(2 * layer.kernel[1:2], feat), padded, centre).any()


def test_kernel_points_are_spread_and_differ_between_layers():
    torch.manual_seed(0)
    one, other = (KPConv(1, 1, radius=10, influence=4).kernel / 6.6 for _ in range(2))
    assert one[0].norm() < 0.06
    assert one[1:].norm(dim=1).mean() == pytest.approx(1, abs=0.02)
    # The least energy of 14 charges on a sphere, from the tables of the Thomson problem.
    assert (1 / torch.pdist(one[1:] / one[1:].norm(dim=1, keepdim=True))).sum() == pytest.approx(69.306, abs=0.05)
    assert (one - other).norm(dim=1).mean() > 0.2


def test_rows_that_do_not_fit_never_reach_the_kernel():
    layer, point = KPConv(4, 5, radius=2.5, influence=1.2), cloud(torch.zeros(1, 3), torch.ones(1, 4))
    with pytest.raises(IndexError, match="1 points"):
        layer(point, torch.tensor([[0, 1]]), point)
    with pytest.raises(ValueError, match="do not fit"):
        layer(point, torch.tensor([[0], [0]]), point)
