import torch
from plantcept_kpconv import KPFCNN, Bottleneck

from plantcept import Point
from plantcept.nn import ball_query, grid_pool


def sheet(scale=1.0):
    torch.manual_seed(0)
    coord = torch.rand(300, 3) * torch.tensor([17, 17, 1])
    return Point(coord=scale * coord, feat=torch.randn(300, 5), offset=torch.tensor([300]), grid_size=scale)


def test_the_published_size_has_the_reference_count_and_trains():
    network = KPFCNN(5)
    assert sum(each.numel() for each in network.parameters()) + 13 * (network.out_channels + 1) == 24_377_933
    network(sheet()).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in network.parameters())
    assert network.stem.conv.linear.weight.grad.any()


def test_grids_and_kernels_follow_the_voxel():
    network = KPFCNN(5, **KPFCNN.small)
    one, other = network(sheet()), network(sheet(scale=4.0))
    torch.testing.assert_close(one.feat, other.feat)
    torch.testing.assert_close(4 * one.levels[2].coord, other.levels[2].coord)


def test_a_strided_block_takes_the_maximum_of_each_ball_as_its_shortcut():
    point, block = sheet(), Bottleneck(8, 8, cell=1)
    point.feat, centres = torch.rand(300, 8), grid_pool(point, 2)[0]
    torch.nn.init.zeros_(block.widen[0].weight)
    inside = (centres.coord[:, None] - point.coord).norm(dim=2) <= 2.5
    found = block(point, ball_query(point, 2.5, 48, centres), centres).feat
    torch.testing.assert_close(found, (inside[..., None] * point.feat).amax(dim=1))
