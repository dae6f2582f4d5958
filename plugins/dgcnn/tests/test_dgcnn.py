import torch
from plantcept_dgcnn import DGCNN, EdgeConv

from plantcept import Point


def test_it_has_the_parameters_of_the_reference():
    assert sum(each.numel() for each in DGCNN(9).parameters()) + 256 * 13 == 983_552


def test_an_edge_convolution_equals_its_formula():
    torch.manual_seed(0)
    conv, feat, rows = EdgeConv(5, [16, 8]), torch.randn(300, 5, requires_grad=True), torch.randint(300, (300, 8))
    own = feat[:, None].expand(-1, 8, -1)
    found, plain = conv(feat, rows), conv.rest(conv.first(torch.cat([feat[rows] - own, own], dim=2))).amax(dim=1)
    torch.testing.assert_close(found, plain, atol=1e-4, rtol=0)
    grads = [torch.autograd.grad(out.square().mean(), [feat, conv.first.weight]) for out in (found, plain)]
    torch.testing.assert_close(*grads, atol=1e-4, rtol=0)


def test_distant_points_that_look_alike_become_neighbours_after_the_first_layer():
    torch.manual_seed(0)
    coord, feat = 3 * torch.randn(100, 3), torch.randn(100, 4)
    feat = torch.cat([feat, feat + 1e-3 * torch.randn_like(feat)])
    backbone, graphs = DGCNN(4), []
    for conv in backbone.convs:
        conv.register_forward_pre_hook(lambda _, inputs: graphs.append(inputs[1]))
    backbone(Point(coord=torch.cat([coord, coord + 500]), feat=feat, offset=torch.tensor([200]))).sum().backward()
    twin = torch.arange(200).roll(100)[:, None]
    assert [int((rows == twin).sum()) for rows in graphs] == [0, 200, 200]
    assert not torch.equal(graphs[1], graphs[2])
    assert all(each.grad.isfinite().all() for each in backbone.parameters())
