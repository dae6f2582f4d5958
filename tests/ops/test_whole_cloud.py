import torch

from plantcept import Point
from plantcept.nn import GlobalContext, unit_coord


def test_unit_positions_are_centred_and_scaled_in_each_cloud(device):
    ring = torch.tensor([[1.0, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
    point = Point(coord=torch.cat([30 * ring + 5, torch.ones(1, 3), 4 * ring - 9]), offset=torch.tensor([4, 5, 9]))
    torch.testing.assert_close(unit_coord(point.to(device)).cpu(), torch.cat([ring, torch.zeros(1, 3), ring]))


def test_global_context_equals_repeating_the_maximum_for_each_point(device):
    torch.manual_seed(0)
    layer, feat = GlobalContext(5, 16, 8, slope=0.2).to(device), torch.randn(40, 5, device=device)
    maxima = [part.amax(dim=0).expand_as(part) for part in layer.embed(feat).split([30, 1, 9])]
    expected = layer.norm(layer.join(torch.cat([feat, torch.cat(maxima)], dim=1)))
    torch.testing.assert_close(layer(feat, Point(offset=torch.tensor([30, 31, 40], device=device))), expected)
