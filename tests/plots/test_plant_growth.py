import numpy as np

from plantcept.plots.growth import grow_plants


def line(start, end):
    return np.linspace(start, end, int(np.linalg.norm(np.subtract(end, start))) + 1)


def grown(first, second):
    """Two plants on stems 40 voxels apart: the found and true plant of each node, and how sure each plant is."""
    feet = np.array([[0.0, 0, 0], [40, 0, 0]])
    plants = [np.vstack([line(foot, [*foot[:2], 60]), part]) for foot, part in zip(feet, (first, second), strict=True)]
    coord = np.vstack(plants)
    coord += np.random.default_rng(0).normal(0, 0.05, coord.shape)
    found, sureness = grow_plants(coord, coord[:, 2], feet, 60)
    return found, np.repeat([0, 1], list(map(len, plants))), sureness


def test_a_stalk_that_passes_through_another_plants_leaf_keeps_its_far_end():
    stalk = line([1, 0, 11], [29, 0, 39])  # its tip is nearer to the other stem, but out of its reach
    leaf = np.mgrid[12:40, -6:7, 30:31].reshape(3, -1).T
    found, truth, _ = grown(stalk, leaf)
    assert (found[truth == 0][-10:] == 0).all() and (found == truth).mean() > 0.97


def test_plants_that_share_a_leaf_are_less_sure_than_those_apart():
    apart, joined = (grown(line([1, 0, 30], [x, 0, 30]), line([39, 0, 30], [40 - x, 0, 30]))[2] for x in (5, 19.5))
    assert (apart > 0.99).all() and (joined < 0.95).all()
