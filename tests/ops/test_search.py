import math

import pytest
import torch

from plantcept import Point
from plantcept.nn import ball_query, farthest_points, feature_knn, is_padding, knn


def batch_of(sizes, seed=0, device="cpu"):
    coord = 4 * torch.randn(sum(sizes), 3, generator=torch.Generator().manual_seed(seed))
    return Point(coord=coord, offset=torch.tensor(sizes).cumsum(0)).to(device)


def distances(queries, point, of=None):
    pairs = (queries.coord, point.coord) if of is None else (of, of)
    dense = torch.cdist(*(each.double() for each in pairs), compute_mode="donot_use_mm_for_euclid_dist")
    return dense.masked_fill(queries.batch[:, None] != point.batch, math.inf)


def padded(rows, count):
    return rows[:count] + rows[:1] * (count - len(rows))


@pytest.mark.parametrize("own", [True, False])
def test_knn_equals_sorting_all_distances(own, device):
    point = batch_of([300, 1, 7, 90], device=device)
    queries = point if own else batch_of([20, 3, 1, 200], seed=1, device=device)
    dense, order = distances(queries, point).sort()
    expected = [padded(rows[near.isfinite()].tolist(), 16) for near, rows in zip(dense, order, strict=True)]
    found = knn(point, 16, None if own else queries)
    assert found.tolist() == expected
    assert (~is_padding(found)).sum(dim=1).tolist() == dense.isfinite().sum(dim=1).clamp(max=16).tolist()


@pytest.mark.parametrize("radius", [0.1, 2.0, 5.0, 30.0])
def test_a_ball_holds_its_first_rows_or_else_the_nearest(radius, device):
    point, queries = batch_of([600, 1, 7], device=device), batch_of([60, 3, 20], seed=1, device=device)
    expected = [
        padded(torch.nonzero(near <= radius)[:, 0].tolist() or [int(near.argmin())], 12)
        for near in distances(queries, point)
    ]
    assert ball_query(point, radius, 12, queries).tolist() == expected


def test_far_from_the_origin_a_point_is_in_its_own_ball():
    point = batch_of([1000])
    point.coord = point.coord / 8 + torch.tensor([700, 700, 0])
    assert (ball_query(point, 0.1, 32) == torch.arange(1000)[:, None]).any(dim=1).all()


def test_no_more_centres_are_taken_than_there_are_points():
    assert sorted(farthest_points(batch_of([512]), 2).rows.tolist()) == list(range(512))


def test_each_centre_is_the_farthest_from_those_before_it_in_its_cloud(device):
    point = batch_of([100, 1, 15], device=device)
    centres, dense = farthest_points(point, 1 / 4), distances(point, point)
    assert centres.sizes() == [25, 1, 4]
    assert torch.equal(centres.coord, point.coord[centres.rows])
    for span, rows in zip(point.spans(), centres.rows.split(centres.sizes()), strict=True):
        for taken in range(1, len(rows)):
            assert rows[taken] == span.start + dense[span][:, rows[:taken]].amin(dim=1).argmax()


@pytest.mark.parametrize("count", [1, 20, 70])
def test_feature_neighbours_are_the_nearest_in_their_cloud(count, device):
    point = batch_of([900, 1, 15, 64, 130], device=device)
    feat = 50 + torch.randn(len(point.coord), 24, generator=torch.Generator().manual_seed(0)).to(device)
    feat[100:200] = feat[100]
    dense, found = distances(point, point, feat), feature_knn(feat, point, count)
    expected = dense.topk(count, largest=False).values
    assert torch.equal(is_padding(found), expected.isinf())
    torch.testing.assert_close(dense.gather(1, found), expected.nan_to_num(posinf=0), atol=1e-3, rtol=0)
