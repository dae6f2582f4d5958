import torch

from plantcept import Point
from plantcept.nn import NearestPropagation, farthest_points


def test_each_point_takes_the_nearest_coarse_one_of_its_cloud(device):
    torch.manual_seed(0)
    fine = Point(coord=torch.randn(60, 3), feat=torch.randn(60, 4), offset=torch.tensor([40, 41, 60])).to(device)
    coarse = farthest_points(fine, 1 / 4)
    coarse.feat = torch.randn(len(coarse.coord), 7, device=device)
    layer = NearestPropagation(7, 4, 5, slope=0.1).to(device)
    nearest = (torch.cdist(fine.coord, coarse.coord) + 100 * (fine.batch[:, None] != coarse.batch)).argmin(dim=1)
    expected = layer.norm(layer.linear(torch.cat([fine.feat, coarse.feat[nearest]], dim=1)))
    torch.testing.assert_close(layer(coarse, fine).feat, expected, atol=1e-4, rtol=1e-4)
