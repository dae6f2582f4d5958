import pytest
import torch
from plantcept_pointcnn import PointCNN, dilated
from plantcept_pointcnn.xconv import ELU, ColumnMaps, XConv
from torch.nn import functional as F

from plantcept import Point


@pytest.fixture
def point():
    torch.manual_seed(0)
    return Point(coord=3 * torch.randn(60, 3), feat=torch.randn(60, 3), offset=torch.tensor([60]), spacing=1.0)


def test_the_published_size_has_about_the_parameters_of_the_reference_and_trains_them_all(point):
    backbone = PointCNN(3)
    assert sum(each.numel() for each in backbone.parameters()) + 257 * 50 == pytest.approx(8_326_770, rel=0.01)
    backbone(point).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())


def test_dilation_keeps_every_third_neighbour_by_distance(point):
    order = torch.cdist(point.coord.double(), point.coord.double()).argsort(dim=1)
    assert torch.equal(dilated(point, point, (4, 3))[0], order[:, :12:3])


def test_each_column_has_a_map_of_its_own_and_becomes_a_row():
    torch.manual_seed(0)
    maps, matrices = ColumnMaps(4), torch.randn(7, 4, 4)
    rows = [matrices[:, :, column] @ maps.weight[:, column] for column in range(4)]
    torch.testing.assert_close(maps(matrices.flatten(1)), torch.cat(rows, dim=1))


@torch.no_grad()
def test_x_follows_the_local_shape_alone(point):
    conv, matrices = XConv(3, 16, 8, lifted=4).eval(), []
    conv.transform.register_forward_hook(lambda *call: matrices.append(call[2]))
    stretched = Point(point, coord=point.coord * torch.tensor([1, 1, 3]))
    for each in point, Point(point, coord=point.coord + 9, feat=-point.feat), stretched:
        conv(each.feat, *dilated(each, each, (8, 2)))
    torch.testing.assert_close(matrices[0], matrices[1])
    assert (matrices[0] - matrices[2]).abs().max() > 0.1


@torch.no_grad()
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1]], ids=["identity", "permutation"])
def test_with_x_fixed_it_is_a_separable_convolution_of_the_neighbours_in_that_order(point, order):
    conv, (rows, offset) = XConv(3, 16, 4, lifted=5, multiplier=2).eval(), dilated(point, point, (4, 1))
    conv.transform.register_forward_hook(lambda *_: torch.eye(4)[order])
    signal = torch.cat([conv.lift(offset), point.feat[rows]], dim=2)[:, order].mT
    depthwise = F.conv1d(signal, conv.conv.depthwise.permute(2, 0, 1).reshape(16, 1, 4), groups=8)
    plain = conv.conv.pointwise(depthwise.view(60, 8, 2).mT.flatten(1))
    torch.testing.assert_close(conv(point.feat, rows, offset), plain)


def test_the_activation_equals_torchs():
    feat = torch.cat([torch.linspace(-5, 5, 101), torch.tensor([-200, 200])]).requires_grad_()
    results = [(out, *torch.autograd.grad(out.square().sum(), feat)) for out in (ELU()(feat), torch.nn.ELU()(feat))]
    torch.testing.assert_close(*results)
