from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from plantcept import Cloud, PlantceptError

CHANGES = {
    "again": lambda coord: coord,
    "in metres": lambda coord: coord / 1000,
    "at UTM coordinates": lambda coord: coord / 1000 + [665187, 5648349, 240],
    "+z up": lambda coord: coord[:, [0, 2, 1]] * [1, -1, 1],
    "upside down": lambda coord: coord * [1, -1, -1],
}


def agreement(one, other):
    return np.mean((one.segment == other.segment) & (one.instance == other.instance))


@pytest.mark.parametrize("change", CHANGES)
def test_unit_offset_and_axis_do_not_matter(change, segmenter, unlabelled):
    changed = segmenter(Cloud(CHANGES[change](unlabelled.coord))).cloud
    assert agreement(segmenter(unlabelled).cloud, changed) >= (1 if change == "again" else 0.999)


def test_a_leaning_plant_and_a_sparser_scan_get_nearly_the_same_labels(segmenter, unlabelled):
    plain, turn = segmenter(unlabelled), Rotation.from_rotvec([0.9, 0, 0.9])
    leaning = segmenter(Cloud(turn.apply(unlabelled.coord)))
    assert plain.up.tolist() == [0, 1, 0]
    assert leaning.up @ turn.apply(plain.up) > 0.75
    assert np.mean(plain.cloud.segment == leaning.cloud.segment) > 0.97
    assert agreement(plain.cloud[::5], segmenter(unlabelled[::5]).cloud) > 0.97


def test_strays_nan_rows_twins_and_order_change_no_other_label(segmenter, unlabelled):
    plain, count = segmenter(unlabelled).cloud, len(unlabelled)
    rows = np.random.default_rng(0).permutation(np.r_[np.arange(count), np.arange(2000)])
    found = segmenter(Cloud(np.r_[[[np.nan, 0, 0], [200_000, 0, 0]], unlabelled.coord[rows]])).cloud
    assert found.segment[:2].tolist() == found.instance[:2].tolist() == [-1, -1]
    assert agreement(found[2:], plain[rows]) == 1


def test_a_scan_s_own_labels_are_not_used_but_kept(segmenter, seedling):
    cloud = seedling(5)
    found = segmenter(cloud).cloud
    assert agreement(found, segmenter(replace(cloud, segment=5 - cloud.segment, instance=None)).cloud) == 1
    assert np.array_equal(found.fields["input_instance"], cloud.instance)


def test_organs_are_numbered_from_the_base_and_have_one_class(segmenter, unlabelled):
    found = segmenter(unlabelled)
    heights = [unlabelled.coord[found.cloud.instance == organ, 1].mean() for organ in range(len(found.scores))]
    assert len(heights) == 3 and heights == sorted(heights)
    assert np.array_equal(found.cloud.instance >= 0, found.cloud.segment == 3)


@pytest.mark.parametrize(
    "coord",
    [
        np.ones((1, 3)),
        np.eye(3),
        np.ones((500, 3)),
        np.linspace([0, 0, 0], [1, 0, 0], 15),
        np.r_[np.eye(3).repeat(9, 0) + np.arange(27)[:, None] * 1e-12],
    ],
    ids=["one", "three", "all twins", "a line", "tight clumps"],
)
def test_a_degenerate_cloud_is_labelled_with_a_warning(coord, segmenter, capsys):
    assert set(segmenter(Cloud(coord)).cloud.segment) <= {2, 3}
    assert "labels may be poor" in capsys.readouterr().err


@pytest.mark.parametrize("coord", [np.empty((0, 3)), np.full((4, 3), np.nan), 1e300 * np.eye(3)])
def test_a_cloud_with_nothing_to_label_is_refused(coord, segmenter):
    with pytest.raises(PlantceptError, match="no points"):
        segmenter(Cloud(coord))
