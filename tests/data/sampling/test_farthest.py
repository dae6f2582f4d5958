import numpy as np
import pytest
from sampling_speed import plain_farthest

from plantcept.ops.search.buckets import bucketed
from plantcept.ops.search.farthest import farthest_rows


def shaped(kind, points=20_000):
    rng = np.random.default_rng(0)
    coord = rng.normal(size=(points, 3))
    return {
        "solid": coord,
        "shell at UTM coordinates": coord / np.linalg.norm(coord, axis=1, keepdims=True) + [6e5, 5e6, 200],
        "very uneven": coord * np.exp(3 * rng.normal(size=(points, 1))),
        "tight clumps": coord + 1e7 * rng.integers(3, size=(points, 1)),
        "half duplicates": coord * rng.integers(2, size=(points, 1)),
        "line": coord * [0, 0, 1],
    }[kind]


@pytest.mark.parametrize(
    "kind", ["solid", "shell at UTM coordinates", "very uneven", "tight clumps", "half duplicates", "line"]
)
@pytest.mark.parametrize("count", [40, 1000])
def test_the_points_are_those_of_a_plain_loop(kind, count):
    coord = shaped(kind)
    np.testing.assert_array_equal(coord[farthest_rows(coord, count, 7)], coord[plain_farthest(coord, count, 7)])


def test_row_order_does_not_matter():
    coord = shaped("solid")
    shuffled = np.random.default_rng(1).permutation(coord)
    np.testing.assert_array_equal(coord[farthest_rows(coord, 300)], shuffled[farthest_rows(shuffled, 300)])


def test_buckets_stay_small_in_clumps_finer_than_the_first_grid():
    coord = shaped("tight clumps")
    order, cuts = bucketed(coord, 64)
    np.testing.assert_array_equal(np.sort(order), np.arange(len(coord)))
    assert (cuts[0], cuts[-1]) == (0, len(coord))
    assert 0 < np.diff(cuts).min() <= np.diff(cuts).max() <= 64
