import numpy as np
import pytest
from plantcept_mask3d import MaskPartition
from scipy.spatial import KDTree

from plantcept import Cloud, OrganClass

CLASSES = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)
COORD = np.arange(100)[:, None] * np.array([1.0, 0, 0])


def mask(*spans, belief=0.9):
    values = np.zeros(len(COORD), np.float32)
    for start, stop in spans:
        values[start:stop] = belief
    return values


def partition(masks, scores=None, stem=(0, 0), **options):
    cloud = Cloud(COORD, segment=(mask(stem) == 0).astype(int), classes=CLASSES)
    predictions = {
        "mask": np.transpose(masks),
        "mask_score": np.array([scores or [0.9] * len(masks)]),
        "neighbour": KDTree(COORD).query(COORD, 3)[1][:, 1:],
    }
    found = MaskPartition(5, **options)(cloud, predictions)
    assert set(found.ids) - {-1} == set(range(len(found.scores)))
    assert ((found.scores >= 0) & (found.scores <= 1)).all()
    return found


def borders(found):
    return (np.flatnonzero(np.diff(found.ids)) + 1).tolist()


def test_five_leaves_with_doubles_and_thirty_specks_count_as_five():
    leaves = [mask((start, start + 20)) for start in range(0, 100, 20)]
    specks = [mask((start, start + 3), belief=1) for start in range(0, 90, 3)]
    assert borders(partition(leaves + leaves + specks)) == [20, 40, 60, 80]


def test_a_mask_over_two_surer_ones_is_dropped():
    found = partition([mask((0, 30)), mask((30, 60)), mask((60, 100)), mask((15, 45))], [0.9, 0.8, 0.7, 0.5])
    assert borders(found) == [30, 60]
    assert found.scores[found.ids[[0, 30, 60]]] == pytest.approx([0.81, 0.72, 0.63])


def test_a_few_leftover_points_join_the_nearest_instance_and_many_become_one():
    found = partition([mask((0, 20)), mask((24, 60))], stem=(60, 70))
    assert borders(found) == [22, 60, 70]
    assert (found.ids[60:70] == -1).all() and len(found.scores) == 3 and found.scores[found.ids[-1]] == 0


@pytest.mark.parametrize(("split", "count"), [(False, 1), (True, 2)])
def test_a_mask_in_two_pieces_is_split_on_request(split, count):
    assert len(partition([mask((0, 100))], stem=(40, 60), split=split).scores) == count


@pytest.mark.parametrize("stem", [(0, 100), (0, 97)])
def test_a_cloud_may_have_no_instance(stem):
    assert (partition([mask((0, 100))], stem=stem).ids == -1).all()
