import numpy as np

import plantcept


def test_a_dense_laser_scan_keeps_its_labels_in_another_unit_place_axis_and_density(real_data):
    segmenter, coord = plantcept.Segmenter.load(), plantcept.read(real_data / "raw" / "laser_tomato.ply").coord

    def classes(coord):
        return segmenter(plantcept.Cloud(coord)).cloud.segment

    plain = classes(coord)
    assert 0.02 < np.mean(plain == 0) < 0.4
    assert np.mean(classes(coord / 1000 + [665187, 5648349, 240]) == plain) >= 0.99
    assert np.mean(classes(coord[:, [0, 2, 1]] * [1, 1, -1]) == plain) >= 0.99
    assert np.mean(classes(coord[::5]) == plain[::5]) >= 0.97


def test_a_short_run_from_scratch_plans_and_learns_real_plants(real_data, tmp_path):
    folder, labels = real_data / "plantnet" / "train", "stem=2,leaf=3+"
    run = plantcept.train(folder, labels=labels, from_scratch=True, steps=150, views=1, out=tmp_path / "run")
    assert (run.plan.up, run.plan.points) == ("+y", 2048)
    assert (len(run.trained_plants), len(run.plan.validation_plants)) == (16, 2)
    assert run.scores["miou"] > 0.75 and run.scores["mcov"] > 0.6
