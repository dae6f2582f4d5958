import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from plantcept import Cloud, OrganClass
from plantcept.conventions import AXES
from plantcept.report import WorstScans, preview
from plantcept.traits.records import Mark, PlantTraits

UP = np.array([0, 0, 1.0])


def sizes(small, pane=""):
    totals = {}
    for label, size in zip(small.panes[pane], small.sizes, strict=True):
        totals[tuple(label)] = totals.get(tuple(label), 0) + size
    return totals


def test_points_keep_their_places_and_labels_at_utm_offsets(signpost):
    cloud = signpost()
    small = preview(replace(cloud, coord=cloud.coord / 1000 + [512_345, 5_412_345, 300], unit="m"))
    assert (small.unit, sizes(small)) == ("mm", {("stem", None): 1500, ("leaf", 1): 1500, ("leaf", 2): 1500})
    distance, rows = KDTree(cloud.coord).query(small.points * small.step + cloud.coord.min(axis=0))
    assert distance.max() < 0.002
    assert np.mean(cloud.instance[rows] == np.repeat([-1, 1, 2], 1500)) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_tilted_plant_and_its_marks_stand_upright_and_unmirrored(signpost, seed):
    cloud, turn = signpost(), Rotation.random(random_state=seed)
    corner = np.array([[0, 0, 0], [30, 0, 0], [0, 30, 0], [0, 0, 100]])
    traits = PlantTraits([], [Mark("plant", None, "height", turn.apply(corner))], turn.apply(UP), np.zeros(3))
    small = preview(replace(cloud, coord=turn.apply(cloud.coord)), traits)
    foot, *ends = small.marks[0].points * small.step
    assert ends[2] - foot == pytest.approx([0, 0, 100], abs=0.01)
    assert np.linalg.det(ends - foot) == pytest.approx(30 * 30 * 100, rel=1e-3)
    assert small.points[:1500].mean(axis=0) * small.step - foot == pytest.approx([0, 0, 50], abs=2)


@pytest.mark.parametrize("axis", AXES)
def test_without_traits_the_clouds_own_axis_is_up(axis):
    small = preview(Cloud(np.outer([0, 1, 2, 10], AXES[axis]), up=axis))
    assert np.sort(small.points[:, 2]) * small.step == pytest.approx([0, 1, 2, 10], abs=1e-3)
    assert (small.unit, sizes(small)) == ("scan units", {("unlabelled", None): 4})


def test_nan_rows_and_strays_cost_no_precision(signpost):
    cloud = signpost()
    coord, segment = cloud.coord.copy(), cloud.segment.copy()
    coord[:4] = [[np.nan, 0, 0], [0, np.inf, 0], [1e9, 0, 0], [0, 0, -1e7]]
    coord[4:300] += 5000
    segment[4:300] = -1
    marks = [Mark("leaf", 1, "length", np.full((2, 3), np.nan))]
    small = preview(replace(cloud, coord=coord, segment=segment), PlantTraits([], marks, UP, np.zeros(3)))
    assert sizes(small)["stem", None] == 1200
    assert small.step < 0.002
    assert not small.marks


@pytest.mark.parametrize("coord", [np.empty((0, 3)), np.full((3, 3), np.nan), np.ones((1, 3)), np.ones((50, 3))])
def test_degenerate_clouds_keep_their_finite_points(coord):
    small = preview(Cloud(coord)).among(500)
    assert len(small.points) == small.sizes.sum() == np.isfinite(coord).all(axis=1).sum()
    assert small.step > 0


def test_small_organs_survive_thinning_whatever_their_ids():
    counts, ids = [400_000, 60, 3], np.array([0, 7, 4_000_000_000], np.uint32)
    coord = np.random.default_rng(0).random((sum(counts), 3))
    classes = (OrganClass("leaf", 1, counted=True),)
    cloud = Cloud(coord, segment=np.ones(len(coord), np.uint8), instance=np.repeat(ids, counts), classes=classes)
    for small, most in ((preview(cloud), 40_000), (preview(cloud).among(500), 5_000)):
        assert 0.99 * most < len(small.points) == small.sizes.sum() <= most
        assert (sizes(small)["leaf", 7], sizes(small)["leaf", 4_000_000_000]) == (60, 3)
        assert small.points.mean(axis=0) * small.step == pytest.approx([0.5] * 3, abs=0.02)


def test_only_the_worst_scans_are_kept(signpost):
    worst = WorstScans(2)
    for name, score in zip("abcde", [0.9, 0.4, np.nan, 0.7, 0.1], strict=True):
        worst.add(signpost(20, name), signpost(20), UP, score)
    assert [(each.name, each.score) for each in worst.scans] == [("e", 0.1), ("b", 0.4)]


def test_errors_are_found_whatever_ids_the_prediction_uses(signpost):
    truth = signpost(100)
    truth.segment[:5] = -2
    segment, instance = np.repeat([8, 9, 9], 100), np.repeat([-1, 40, 30], 100)
    segment[100:110] = 8
    instance[200:225] = 50
    classes = OrganClass("Stem", 8), OrganClass("Leaf", 9, counted=True)
    predicted = replace(truth, segment=segment, instance=instance, classes=classes)
    worst = WorstScans()
    worst.add(truth, predicted, UP, 0.5)
    worst.add(truth, replace(predicted, instance=None), UP, 0.6)
    with_organs, without = ({name: n for (name, _), n in sizes(each.preview, "Errors").items()} for each in worst.scans)
    assert with_organs == {"not scored": 5, "wrong class": 10, "wrong organ": 25, "right": 260}
    assert without == {"not scored": 5, "wrong class": 10, "right": 285}
    found = sizes(worst.scans[0].preview, "Predicted")
    assert found == {("Stem", None): 110, ("Leaf", 1): 90, ("Leaf", 2): 75, ("Leaf", 3): 25}


def test_reports_need_no_torch():
    code = "import sys, plantcept.report; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
