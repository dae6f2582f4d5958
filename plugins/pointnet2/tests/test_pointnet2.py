import pytest
import torch
from plain_pointnet2 import PlainPointNet2
from plantcept_pointnet2 import Abstraction, PointNet2, PointNet2MSG

from plantcept import Point


@pytest.mark.parametrize(("model", "reference"), [(PointNet2, 968_269), (PointNet2MSG, 1_883_269)])
def test_it_has_the_parameters_of_the_reference_but_for_biases_that_normalisation_cancels(model, reference):
    backbone = model(9)
    biases = sum(layer.out_features for layer in backbone.modules() if isinstance(layer, torch.nn.Linear))
    assert sum(each.numel() for each in backbone.parameters()) + 129 * 13 + biases == reference


@pytest.mark.parametrize("model", [PointNet2, PointNet2MSG])
def test_it_equals_the_plain_formulation(model):
    torch.manual_seed(0)
    coord, feat = torch.randn(2, 1024, 3) * torch.tensor([10, 10, 1]), torch.randn(2, 1024, 5)
    point = Point(coord=coord.flatten(0, 1), feat=feat.flatten(0, 1), offset=torch.tensor([1024, 2048]))
    backbone = model(5, **model.small)
    with torch.no_grad():
        plain = PlainPointNet2(backbone)(coord, feat).flatten(0, 1)
        torch.testing.assert_close(backbone(point).feat, plain, atol=5e-3, rtol=5e-3)


@torch.no_grad()
def test_a_point_reaches_only_the_balls_that_hold_it():
    torch.manual_seed(0)
    layer, feat = Abstraction(4, [[16], [16]], radius=2, members=8).eval(), torch.randn(4, 4)

    def described(changed, shift=0.0):
        coord = torch.tensor([[0, 0, 0], [0.5, 0, 0], [1.5, 0, 0], [2.5, 0, 0]]) + shift
        point = Point(coord=coord, feat=feat + 9 * (torch.arange(4) == changed)[:, None], offset=torch.tensor([4]))
        return layer(point, point.subset(torch.tensor([0]))).feat.view(2, 16)

    reached = [(described(row) != described(-1)).any(dim=1).tolist() for row in (1, 2, 3)]
    assert reached == [[True, True], [False, True], [False, False]]
    torch.testing.assert_close(described(-1, shift=7.0), described(-1))
