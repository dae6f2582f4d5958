import pytest
import torch

from plantcept.ops.neighbour_rise import neighbour_rise


@pytest.mark.parametrize(("points", "channels"), [(1, 3), (50, 7), (400, 64), (300, 70)])
def test_values_and_gradients_match_the_maximum_over_every_edge(points, channels, device):
    torch.manual_seed(points)
    feat = torch.randn(points, channels, device=device, requires_grad=True)
    neighbour = torch.randint(points, (points, 11), device=device)
    with_own = torch.cat([torch.arange(points, device=device)[:, None], neighbour], dim=1)
    expected, found = (feat[with_own] - feat[:, None]).max(dim=1).values, neighbour_rise(feat, neighbour)
    weights = torch.randn_like(found)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, feat, weights) for each in (found, expected)))
