from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from plantcept import registry
from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import UNLABELLED
from plantcept.data.sampling.edges import find_edges
from plantcept.ops.search.voxel_picks import central_rows

NAMES = ["random", "fps", "voxel", "vfps", "3deps", "weighted-voxel"]
CLASSES = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))


def sample(name, cloud, count):
    return registry.load("samplers", name)()(cloud, count, np.random.default_rng(0))


def seedling(points=20_000):
    """A square leaf above a tube of stem."""
    rng = np.random.default_rng(0)
    u, v = rng.random((2, points))
    segment = (np.arange(points) % 5 > 0).astype(int)
    stem, leaf = np.c_[0.02 * np.cos(7 * u), 0.02 * np.sin(7 * u), v], np.c_[u, v, 1 + 0.2 * u * v]
    return Cloud(np.where(segment[:, None], leaf, stem), segment=segment, classes=CLASSES)


def lattice(side):
    return np.c_[np.indices((side, side)).reshape(2, -1).T, np.zeros(side * side)]


def awkward(kind):
    coord = np.random.default_rng(1).normal(size=(900, 3))
    return {
        "one place": np.ones((900, 3)),
        "two points": coord[:2],
        "few places": np.tile(coord[:30], (30, 1)),
        "mostly duplicates": np.r_[np.zeros((5000, 3)), coord[:150]],
        "all duplicates": np.repeat(coord[:120], 5, axis=0),
        "flat": coord * [1, 1, 0],
        "line": coord * [0, 1, 0],
        "lattice": lattice(30),
        "far clumps": coord + 1e4 * (np.arange(900) % 2)[:, None],
    }[kind]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "kind",
    [
        "one place",
        "two points",
        "few places",
        "mostly duplicates",
        "all duplicates",
        "flat",
        "line",
        "lattice",
        "far clumps",
    ],
)
def test_as_many_distinct_points_as_can_be_had(name, kind):
    coord = awkward(kind)
    for segment in None, np.zeros(len(coord), int), np.full(len(coord), UNLABELLED):
        for count in 1, 3, 100:
            rows = sample(name, Cloud(coord, segment=segment, classes=CLASSES), count)
            assert len(np.unique(coord[rows], axis=0)) == len(rows) == min(count, len(np.unique(coord, axis=0)))


@pytest.mark.parametrize("name", NAMES)
def test_unit_and_offset_do_not_matter(name):
    cloud = seedling(6000)
    rows = set(sample(name, cloud, 500))
    assert len(rows) == 500
    for scale, offset in (1000, 0), (1e-3, 0), (1, [5e5, 5.6e6, 40]):
        assert set(sample(name, replace(cloud, coord=cloud.coord * scale + offset), 500)) == rows


def test_even_samplers_leave_smaller_holes_than_random():
    cloud = seedling()
    hole = {name: KDTree(cloud.coord[sample(name, cloud, 500)]).query(cloud.coord)[0].max() for name in NAMES}
    assert hole["fps"] == min(hole.values())
    assert all(hole[name] < 0.7 * hole["random"] for name in NAMES[1:])


def test_a_voxel_gives_its_most_central_points_up_to_its_lowest_quota():
    clump = np.array([[0.0, 0, 0], [0.1, 0, 0], [-0.2, 0, 0], [0.4, 0, 0], [-0.3, 0, 0]])
    coord = np.r_[clump, clump + 10, clump + 20]
    assert sorted(central_rows(coord, 3)) == [0, 5, 10]
    quota = np.array([3] * 9 + [1] * 6, np.uint8)
    assert sorted(central_rows(coord, 5, quota)) == [0, 1, 2, 5, 10]


def test_weighted_voxels_treble_the_odds_of_stem():
    cloud = seedling()
    plain, weighted = (np.bincount(cloud.segment[sample(name, cloud, 800)]) for name in ("voxel", "weighted-voxel"))
    assert 2.4 < (weighted[0] / weighted[1]) / (plain[0] / plain[1]) < 3.6


def test_only_the_rim_of_a_sheet_is_edge_and_it_gets_a_fifth_of_the_sample():
    coord = lattice(40)
    rim = (coord[:, :2] % 39 == 0).any(axis=1)
    np.testing.assert_array_equal(find_edges(coord), rim)
    assert rim[sample("3deps", Cloud(coord), 500)].sum() == 100


@pytest.mark.parametrize("name", NAMES)
def test_a_sampler_reads_labels_only_if_it_says_so(name):
    cloud = seedling(4000)
    differs = set(sample(name, cloud, 300)) != set(sample(name, Cloud(cloud.coord), 300))
    assert differs == registry.load("samplers", name).uses_labels
