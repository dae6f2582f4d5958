import pytest
import torch
from plantcept_curvenet import CurveNet
from plantcept_curvenet.blocks import Stem, with_graph
from plantcept_curvenet.curves import CurveAggregation, CurveGrouping, crossover_suppression
from torch.nn import functional as F

from plantcept import Point


@pytest.fixture
def level():
    """The second cloud has fewer points than a point has neighbours, and than a cloud has curves."""
    torch.manual_seed(0)
    point = Point(coord=3 * torch.randn(85, 3), feat=torch.randn(85, 16), offset=torch.tensor([80, 85]))
    return with_graph(point, point.coord / 5, neighbours=8, unit=2)


def test_the_published_size_has_about_the_parameters_of_the_reference_and_trains_them_all(level):
    backbone = CurveNet(3)
    assert sum(each.numel() for each in backbone.parameters()) + 257 * 50 == pytest.approx(5_533_958, rel=0.01)
    backbone(level.with_feat(level.position)).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())


def test_walks_start_at_the_best_points_and_follow_edges_to_other_points(level):
    walk = CurveGrouping(16, count=10, length=5)
    curves, path = walk(level.feat, level)
    score = walk.gate(level.feat)
    assert torch.equal(path[:10, 0], score[:80, 0].topk(10).indices)
    assert set(path[10:, 0].tolist()) == set(range(80, 85))
    assert (level.graph[path[:, :-1]] == path[:, 1:, None]).any(dim=2).all()
    assert (path[:, 1:] != path[:, :-1]).all()
    torch.testing.assert_close(curves.flatten(0, 1), (level.feat * score.sigmoid())[path[:, 1:]])


def test_the_choice_of_each_step_is_learned(level):
    walk = CurveGrouping(16, count=10, length=5)
    walk(level.feat, level)[0].square().sum().backward()
    assert all(weight.grad.abs().max() > 1e-3 for weight in (walk.agent[0].weight, walk.momentum[0].weight))


@torch.no_grad()
def test_a_walk_does_not_depend_on_the_other_walks(level):
    walk = CurveGrouping(16, count=10, length=5).eval()
    many = walk(level.feat, level)[1]
    walk.count = 3
    assert torch.equal(walk(level.feat, level)[1][:3], many[:3])


def test_only_steps_that_turn_back_are_suppressed():
    options = torch.tensor([[[2.0, 0], [1, 1], [0, 1], [0, 0]]])
    found = crossover_suppression(torch.zeros(1, 2), torch.tensor([[1.0, 0]]), options)
    torch.testing.assert_close(found, torch.tensor([[1, 1, 1 - 0.5**0.5, 0]]))


@torch.no_grad()
def test_points_attend_to_their_own_clouds_curves(level):
    read, curves = CurveAggregation(16).eval(), torch.randn(2, 10, 5, 16)
    own, answers = curves[level.batch], []
    for axis, to_keys, to_values in zip((2, 1), read.keys, read.values, strict=True):
        keys = to_keys((own * read.importance(own).softmax(dim=axis)).sum(dim=axis))
        answers.append(F.scaled_dot_product_attention(read.query(level.feat)[:, None], keys, to_values(keys), scale=1))
    plain = F.leaky_relu(level.feat + read.merge(torch.cat(answers, dim=2)[:, 0]), 0.2)
    torch.testing.assert_close(read(level.feat, curves, level), plain)


@torch.no_grad()
def test_given_positions_the_stem_is_one_layer_on_the_geometry_of_the_edges(level):
    stem = Stem(3, 8, unit=2)
    weight = torch.cat([stem.from_own.weight, stem.from_other.weight.roll(3, dims=1)], dim=1)
    plain = stem.norm(level.geometry @ weight.T).amax(dim=1)
    torch.testing.assert_close(stem(level.with_feat(level.position)), plain)
