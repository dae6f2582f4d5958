import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from plantcept import Cloud, OrganClass
from plantcept.models.curvature_dbscan import CurvatureDBSCAN
from plantcept.models.mean_shift import MeanShift

CLASSES = OrganClass("stem", 7), OrganClass("leaf", 2, True), OrganClass("flower", 4, True)
pytestmark = pytest.mark.parametrize("method", [MeanShift, CurvatureDBSCAN])


def plant(discs, step=1.0):
    """Flat discs of points `step` apart, each given as class, radius and centre."""
    grid = step * np.c_[np.indices((61, 61)).reshape(2, -1).T - 30, np.zeros(61 * 61)]
    parts = [grid[np.linalg.norm(grid, axis=1) <= radius] + centre for _, radius, centre in discs]
    instance = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    segment = np.array([disc[0] for disc in discs])[instance]
    return Cloud(np.concatenate(parts), segment=segment, instance=instance, classes=CLASSES)


def group(postprocessor, cloud):
    probability = 0.05 + 0.85 * (cloud.segment[:, None] == [each.id for each in CLASSES])
    return postprocessor(replace(cloud, instance=None), {"probability": probability})


def test_each_counted_class_is_grouped_on_its_own_and_specks_are_no_organs(method):
    organs = [(2, 5, [0, 0, 0]), (2, 5, [30, 0, 0]), (4, 4, [0, 0, 0.5]), (4, 4, [0, 30, 0])]
    cloud = plant([*organs, (7, 12, [0, 0, -40]), (2, 1.5, [90, 0, 0])])
    found = group(method(20), cloud)
    assert adjusted_rand_score(found.ids, np.minimum(cloud.instance, 4)) == 1
    assert set(found.ids[cloud.instance >= 4]) == {-1}
    size = np.bincount(found.ids + 1)[1:]
    np.testing.assert_allclose(found.scores, 0.9 * size / (size + 20))
    assert len(group(method(5), cloud).scores) == 5


@pytest.mark.parametrize("coord", [np.zeros((1, 3)), np.eye(3)[:2], np.ones((40, 3)), np.outer(range(9), [1, 0, 0])])
@pytest.mark.parametrize("segment", [7, 2])
def test_degenerate_clouds_give_consistent_organs(method, coord, segment):
    found = group(method(), Cloud(coord, segment=np.full(len(coord), segment), classes=CLASSES))
    assert set(found.ids) - {-1} == set(range(len(found.scores)))
    assert segment == 2 or len(found.scores) == 0


def test_planning_finds_a_scale_for_each_class_where_the_default_fails(method):
    leaves = [(2, 24, [70 * index, 0, 0]) for index in range(2)]
    flowers = [(4, 2.5, [0, 8 * index, 40]) for index in range(4)]
    cloud = plant(leaves + flowers, step=1.2)
    options = json.loads(json.dumps(method.plan([cloud], 5)))
    assert all(set(scale) == {"leaf", "flower"} for scale in options.values())
    planned, default = (group(method(5, **each), cloud).ids for each in (options, {}))
    assert len(set(zip(default, cloud.instance, strict=True))) > 6 or len(set(default)) < 6
    assert adjusted_rand_score(planned, cloud.instance) == 1


def test_plants_without_organs_plan_nothing(method):
    cloud = plant([(7, 5, [0, 0, 0])])
    assert method.plan([], 5) == method.plan([cloud, replace(cloud, instance=None)], 5) == {}


@pytest.mark.parametrize("value", [0, -1, float("nan"), {"leaf": 0}])
def test_a_scale_must_be_positive(method, value):
    with pytest.raises(ValueError, match="positive"):
        method(5, value)
