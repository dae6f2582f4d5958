from dataclasses import replace
from itertools import permutations
from types import SimpleNamespace

import pytest
import torch
from plantcept_mask3d import Mask3D
from plantcept_mask3d.decoder import Layer, Sites
from plantcept_mask3d.head import pooled
from plantcept_mask3d.matching import mask_costs, matched, set_loss
from torch.nn import functional as F

from plantcept import Point
from plantcept.interfaces import Features
from plantcept.nn import farthest_points

PUBLISHED = {
    "queries": 100, "width": 128, "heads": 8, "hidden": 1024, "levels": 4, "rounds": 3, "loss_points": 0,
    "guided": False,
}  # fmt: skip
both_ways = pytest.mark.parametrize("guided", [True, False])


def build(levels=2, **options):
    torch.manual_seed(0)
    backbone = SimpleNamespace(out_channels=8, level_channels=[8] * levels)
    return Mask3D(backbone, **{"queries": 8, "width": 16, "heads": 2, "hidden": 16} | options)


def blobs(*sizes, count=3, levels=2):
    """Clouds of `count` instances in a row, and one more blob of another class. Features tell where a point lies."""
    coords, feats, numbers = [], [], []
    for size in sizes:
        number = torch.arange(size) % (count + 1)
        offset = 2 * torch.randn(size, 3, generator=torch.Generator().manual_seed(size))
        coords.append(offset + torch.tensor([9.0, 0, 0]) * (number[:, None] - count / 2))
        feats.append(torch.cat([offset / 2, coords[-1] / 9, F.one_hot((number == count).long(), 2)], dim=1))
        numbers.append(torch.where(number < count, number, -1))
    instance, feat = torch.cat(numbers), torch.cat(feats)
    point = Point(
        coord=torch.cat(coords), offset=torch.tensor(sizes).cumsum(0), instance=instance, segment=(instance >= 0).long()
    )
    coarser = [farthest_points(point, 4.0**-level) for level in range(1, levels + 1)]
    return Features(feat, [level.with_feat(feat[level.rows]) for level in coarser]), point


def test_the_published_size_has_the_reference_count_and_makes_thirteen_predictions():
    head = Mask3D(SimpleNamespace(out_channels=96, level_channels=(96, 96, 128, 256, 256)), **PUBLISHED)
    further_classes = 17 * (128 + 1)
    assert sum(each.numel() for each in head.parameters()) + further_classes == 1_760_531
    points = Sites(torch.randn(9, 3), torch.randn(9, 128), torch.randn(9, 96))
    levels = [replace(points, feat=torch.randn(9, width)) for width in (256, 256, 128, 96)]
    masks, classes = head.decoder(points[:5], points, levels, torch.stack(points.place.aminmax(dim=0)))
    assert masks.shape == (13, 5, 9) and classes.shape == (13, 5, 2)


@both_ways
def test_renumbering_the_instances_leaves_the_loss_unchanged(guided):
    head, (features, point) = build(guided=guided), blobs(90, 50)
    renumbered, mixed = torch.tensor([7, 0, 3, -1])[point.instance], point.instance.clone()
    mixed[:30] = mixed[:30].where(mixed[:30] != 0, 1)
    loss = head.loss(features, point)
    torch.testing.assert_close(head.loss(features, Point(point, instance=renumbered)), loss)
    assert abs(head.loss(features, Point(point, instance=mixed)) - loss) > 1e-3


def test_a_query_reads_only_what_is_inside_its_mask_or_all_if_that_is_empty():
    torch.manual_seed(0)
    layer, query, feat, code = Layer(5, 8, 2, 8), torch.randn(3, 8), torch.randn(4, 5), torch.randn(4, 8)
    inside = torch.tensor([[0, 1, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0]]).bool()
    before = layer.cross_attention(query, feat, code, inside)
    feat[0] += 1
    assert (layer.cross_attention(query, feat, code, inside) != before).any(dim=1).tolist() == [False, True, True]


def test_pooled_features_give_the_pooled_logits():
    (features, point), decoder = blobs(80), build(guided=False).decoder
    points, level, state = (
        Sites(point.coord, torch.randn(80, 16), features.feat),
        features.levels[0],
        torch.randn(4, 16),
    )
    logits, site = decoder.mask_logits(state, None, points), torch.cdist(point.coord, level.coord).argmin(dim=1)
    expected = torch.stack([logits[:, site == each].mean(dim=1) for each in range(len(level.coord))], dim=1)
    torch.testing.assert_close(decoder.mask_logits(state, None, pooled(points, point, level)), expected)


def test_costs_equal_the_plain_formula_and_the_matching_is_the_cheapest():
    torch.manual_seed(0)
    masks, truth = 3 * torch.randn(5, 40), F.one_hot(torch.arange(40) % 3).float()

    def plain(mask, own):
        dice = 1 - (2 * (mask.sigmoid() * own).sum() + 1) / (mask.sigmoid().sum() + own.sum() + 1)
        return float(5 * F.binary_cross_entropy_with_logits(mask, own) + 2 * dice)

    costs = mask_costs(masks, truth)
    torch.testing.assert_close(costs, torch.tensor([[plain(mask, own) for own in truth.T] for mask in masks]))
    cheapest = min(permutations(range(5), 3), key=lambda queries: costs[queries, range(3)].sum())
    assert matched(costs[None])[0].T.nonzero()[:, 1].tolist() == list(cheapest)


def test_an_unmatched_query_is_blamed_unless_it_stands_on_an_unlabelled_point():
    masks, classes = torch.tensor([[[30.0] * 4, [-30.0] * 4]]), torch.tensor([[[0.0, 30.0]] * 2])
    losses = [
        set_loss(masks, classes, torch.zeros(4).long(), torch.tensor([True, each]), False) for each in (True, False)
    ]
    assert losses == pytest.approx([2 * 0.1 * 30 / 1.1, 0], abs=1e-5)


@pytest.mark.parametrize("segment", [-1, 1])
def test_a_point_without_a_label_is_not_taught_as_background(segment):
    head, (features, point) = build(), blobs(80)
    features.feat.requires_grad_()
    hidden = point.instance == 0
    point = Point(point, instance=point.instance.where(~hidden, -1), segment=point.segment.where(~hidden, segment))
    head.loss(features, point).backward()
    assert (features.feat.grad[~hidden] != 0).any(dim=1).all()
    assert (features.feat.grad[hidden] != 0).any(dim=1).sum() <= head.queries  # a query takes its point's features


@both_ways
@pytest.mark.parametrize(("sizes", "count", "levels"), [((15,), 3, 1), ((1, 2, 200), 20, 5), ((15, 60), 0, 2)])
def test_it_trains_on_any_batch(guided, sizes, count, levels):
    head = build(levels, guided=guided, loss_points=64)
    features, point = blobs(*sizes, count=count, levels=levels)
    loss = head.loss(features, point)
    loss.backward()
    grads = [each.grad for each in head.parameters()]
    assert all(grad.isfinite().all() for grad in grads if grad is not None)
    assert loss > 0 and all(grad is not None for grad in grads) if count else loss == 0


def test_a_cloud_without_instances_teaches_that_there_are_none():
    head, (features, point) = build(guided=False), blobs(60, 60)
    instance = point.instance.where(point.batch == 0, -1)
    grads = []
    for segment in (0, -1):
        labels = Point(point, instance=instance, segment=point.segment.where(point.batch == 0, segment))
        grads.append(torch.autograd.grad(head.loss(features, labels), head.decoder.to_class.bias)[0])
    assert grads[0][1] > grads[1][1]


def test_features_that_are_not_finite_give_such_a_loss_and_no_error():
    features, point = blobs(60)
    assert build().loss(replace(features, feat=features.feat * torch.nan), point).isnan()


@both_ways
@torch.no_grad()
def test_a_cloud_does_not_depend_on_its_batch_mates(guided):
    head, sizes = build(guided=guided).eval(), (70, 5, 15)
    together, apart = head(*blobs(*sizes)), [head(*blobs(size)) for size in sizes]
    assert together["mask"].shape == (90, 8) and together["mask_score"].count_nonzero(dim=1).tolist() == [8, 5, 8]
    for name, values in together.items():
        torch.testing.assert_close(values, torch.cat([each[name] for each in apart]), atol=1e-4, rtol=0)


def test_it_learns_a_mask_for_each_instance():
    head, (features, point) = build(levels=1), blobs(120, levels=1)
    for _ in range(40):
        head.zero_grad()
        head.loss(features, point).backward()
        for each in head.parameters():
            each.data -= 0.02 * each.grad.sign()
    inside = head(features, point)["mask"].T > 0.5
    for truth in point.instance == torch.arange(3)[:, None]:
        assert ((inside & truth).sum(dim=1) / (inside | truth).sum(dim=1)).max() > 0.95
