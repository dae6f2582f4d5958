import numpy as np
import pytest

import plantcept


@pytest.fixture(scope="module")
def run(real_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("real") / "run"
    return plantcept.train(real_data / "plantnet" / "train", labels="stem=2,leaf=3+", steps=400, out=out)


def test_a_short_run_plans_and_learns_real_plants(run):
    assert (run.plan.up, run.plan.points) == ("+y", 2048)
    assert (len(run.trained_plants), len(run.plan.validation_plants)) == (16, 2)
    assert run.scores["miou"] > 0.8 and run.scores["mcov"] > 0.7


def test_a_dense_laser_scan_keeps_its_labels_in_another_unit_place_axis_and_density(run, real_data):
    segmenter, coord = plantcept.Segmenter.load(run), plantcept.read(real_data / "raw" / "laser_tomato.ply").coord

    def classes(coord):
        return segmenter(plantcept.Cloud(coord)).cloud.segment

    plain = classes(coord)
    assert 0.02 < np.mean(plain == 2) < 0.4
    assert np.mean(classes(coord / 1000 + [665187, 5648349, 240]) == plain) >= 0.99
    assert np.mean(classes(coord[:, [0, 2, 1]] * [1, 1, -1]) == plain) >= 0.99
    assert np.mean(classes(coord[::5]) == plain[::5]) >= 0.97
