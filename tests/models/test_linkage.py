import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from plantcept import Cloud, OrganClass
from plantcept.models.linkage import AffinityLinkage
from plantcept.ops.kdtree import KDTree

CLASSES = OrganClass("stem", 2), OrganClass("leaf", 3, counted=True)


def group(coord, organ, wrong_share=0.0, min_points=5):
    """Post-process true affinities, a share of which is flipped. Organ -1 is the stem."""
    link = KDTree(coord).neighbours(9)[1][:, 1:]
    same = (organ[:, None] == organ[link]) ^ (np.random.default_rng(0).random(link.shape) < wrong_share)
    predictions = {
        "link": link,
        "neighbour": link,
        "affinity": np.where(same, 0.9, 0.1),
        "probability": np.eye(2)[(organ >= 0) * 1],
    }
    return AffinityLinkage(min_points)(Cloud(coord, segment=2 + (organ >= 0), classes=CLASSES), predictions)


def strips(count):
    """Touching strips of 60 x 8 points, as long leaves that lie side by side."""
    coord = np.mgrid[: 8 * count, :60, :1].reshape(3, -1).T.astype(float)
    return coord, coord[:, 0].astype(int) // 8


def test_touching_organs_are_told_apart_and_the_stem_is_left_out():
    coord, organ = strips(5)
    found = group(coord, organ - 1)
    assert adjusted_rand_score(organ, found.ids) == 1
    assert (found.ids[organ == 0] == -1).all()
    assert len(found.scores) == 4 and ((found.scores > 0.5) & (found.scores <= 1)).all()


def test_a_few_wrong_links_do_not_join_two_organs():
    coord, organ = strips(5)
    found = group(coord, organ, wrong_share=0.02)
    assert len(found.scores) == 5
    assert adjusted_rand_score(organ, found.ids) > 0.95


def test_five_leaves_with_thirty_specks_are_five_leaves():
    coord, organ = strips(5)
    for speck in range(30):
        organ[80 * speck + 10 : 80 * speck + 13] = 5 + speck
    found = group(coord, organ)
    assert len(found.scores) == 5
    assert (found.ids >= 0).all()


@pytest.mark.parametrize("leaf_points", [0, 1, 3])
def test_too_few_leaf_points_give_no_organ(leaf_points):
    coord, organ = strips(1)
    organ[leaf_points:] = -1
    found = group(coord, organ)
    assert len(found.scores) == 0
    assert (found.ids == -1).all()
