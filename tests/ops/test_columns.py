import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plantcept.ops.cells import commonest
from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import median_point, norms, rows_within, squared_distances
from plantcept.ops.search.duplicates import _mark_duplicates, without_duplicates


@pytest.mark.parametrize("count", [1, 2, 7, 1000])
def test_summaries_are_those_of_numpy(count):
    coord = np.random.default_rng(count).normal(size=(count, 3))
    np.testing.assert_allclose(norms(coord), np.linalg.norm(coord, axis=1))
    np.testing.assert_allclose(median_point(coord), np.median(coord, axis=0))
    np.testing.assert_allclose(squared_distances(coord, coord[0]), np.square(coord - coord[0]).sum(axis=1))


def test_a_box_holds_its_faces_and_no_nan():
    coord = np.array([[0, 0, 0], [1, 2, 3], [1, 2, 3.1], [np.nan, 0, 0], [0, -np.inf, 0]])
    assert rows_within(coord, 0, np.array([1, 2, 3])).tolist() == [0, 1]


def test_the_first_of_each_set_of_duplicates_stays():
    rng = np.random.default_rng(0)
    coord, rows = rng.integers(-3, 4, (900, 3)) * rng.choice([-1.0, 1.0], (900, 3)), rng.permutation(900)[:500]
    first = np.sort(np.unique(coord[rows] + 0.0, axis=0, return_index=True)[1])
    np.testing.assert_array_equal(without_duplicates(coord, rows), rows[first])
    _mark_duplicates(coord, rows, 511, np.arange(500), is_first := np.ones(500, bool))  # as if all hashes were equal
    np.testing.assert_array_equal(np.flatnonzero(is_first), first)


@pytest.mark.parametrize("share", [0, 0.1, 0.3])
def test_pieces_are_those_of_scipy(share):
    rng = np.random.default_rng(0)
    near, is_linked = rng.integers(500, size=(500, 4)), rng.random((500, 4)) < share
    graph = coo_array((np.ones(is_linked.sum()), (is_linked.nonzero()[0], near[is_linked])), (500, 500))
    np.testing.assert_array_equal(connected_pieces(near, is_linked), connected_components(graph, directed=False)[1])


def test_each_label_has_its_commonest_value():
    labels, values = np.random.default_rng(0).integers(6, size=(2, 40))
    table = np.zeros((7, 6), int)
    np.add.at(table, (labels, values), 1)
    np.testing.assert_array_equal(commonest(labels, values, 7), [table.argmax(axis=1), table.max(axis=1)])
