import pytest
import torch
from plantcept_randlanet import AttentivePooling, DilatedResidual, RandLANet, random_points

from plantcept import Point
from plantcept.nn import edge_geometry, knn


def clouds(*sizes):
    torch.manual_seed(0)
    count = sum(sizes)
    return Point(coord=4 * torch.randn(count, 3), feat=torch.randn(count, 6), offset=torch.tensor(sizes).cumsum(0))


@pytest.mark.parametrize(("levels", "inputs", "classes", "reference"), [(5, 6, 13, 4_993_141), (4, 3, 19, 1_241_379)])
def test_it_has_the_published_size(levels, inputs, classes, reference):
    options = {} if levels == 5 else {"widths": (16, 64, 128, 256), "ratios": (4, 4, 4, 4)}
    network = RandLANet(inputs, **options)
    count = sum(each.numel() for each in network.parameters()) + classes * (network.out_channels + 1)
    assert count == pytest.approx(reference, rel=0.005)


def test_the_published_size_trains():
    network = RandLANet(6)
    network(clouds(200, 100)).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in network.parameters())
    assert network.down[0].pool.score.weight.grad.any()


def test_without_scores_the_pooling_is_a_mean():
    point, pooling, encoding = clouds(40), AttentivePooling(10, 7).eval(), torch.randn(40, 5, 4)
    rows = knn(point, 5)
    torch.nn.init.zeros_(pooling.score.weight)
    expected = pooling.out(torch.cat([point.feat[rows], encoding], dim=2).mean(dim=1))
    torch.testing.assert_close(pooling(point.feat, rows, encoding), expected)


def test_a_block_reaches_exactly_two_hops():
    point = clouds(11)
    point.coord = torch.arange(11.0)[:, None] * torch.tensor([1, 0, 0])
    rows, feat = knn(point, 3), point.feat.requires_grad_()
    DilatedResidual(6, 16).eval()(feat, rows, edge_geometry(point, rows, point.coord / 5, 1))[5].sum().backward()
    assert feat.grad.any(dim=1).nonzero()[:, 0].tolist() == [3, 4, 5, 6, 7]


def test_training_gives_every_row_the_same_chance():
    point = clouds(16, 8)
    draws = torch.stack([random_points(point, 4, repeatable=False).rows for _ in range(2000)])
    assert (point.batch[draws] == torch.tensor([0, 0, 0, 0, 1, 1])).all()
    assert (torch.bincount(draws.flatten()) / 2000).tolist() == pytest.approx([0.25] * 24, abs=0.04)


def test_only_training_draws_anew():
    point, network = clouds(100), RandLANet(6, **RandLANet.small)
    assert not torch.equal(*(network(point).levels[1].rows for _ in range(2)))
    state = torch.get_rng_state()
    alone = network.eval()(point).levels[1].rows
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.equal(network(clouds(40, 100)).levels[1].rows[10:] - 40, alone)
