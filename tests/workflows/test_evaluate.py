import shutil

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

import plantcept
from plantcept import PlantceptError

LABELS = "stem=2,leaf=3+"


def test_scores_are_those_of_the_written_labels_at_full_resolution(trained, seedling, save, tmp_path):
    cloud = seedling(70, points=9000)
    scan = save(cloud, tmp_path / "dense.txt")
    written = plantcept.read(plantcept.segment(scan, weights=trained, out=tmp_path / "out")[0])
    scores = plantcept.evaluate(scan, weights=trained, labels=LABELS)
    assert scores.points == 9000 > trained.plan.points
    assert scores.miou == pytest.approx(jaccard_score(cloud.segment, written.segment, average="macro"))


def test_classes_are_matched_by_name_whatever_their_ids(trained, seedling, save, tmp_path):
    cloud = seedling(71)
    np.savetxt(tmp_path / "other.txt", np.c_[cloud.coord, np.where(cloud.instance < 0, 3, cloud.instance + 7)])
    other = plantcept.evaluate(tmp_path / "other.txt", weights=trained, labels="leaf=10+,Stem=3")
    same = plantcept.evaluate(save(cloud, tmp_path / "same.txt"), weights=trained, labels=LABELS)
    assert other.classes == same.classes


def test_plants_seen_in_training_are_announced_even_under_another_name(trained, scans, tmp_path, capsys):
    shutil.copy(scans / "train" / "plant0_D02.txt", tmp_path / "renamed.txt")
    shutil.copy(scans / "test" / "plant5_D02.txt", tmp_path / "7_plant1_D09.txt")
    shutil.copy(scans / "test" / "plant6_D02.txt", tmp_path)
    scores = plantcept.evaluate(tmp_path, weights=trained, labels=LABELS)
    assert scores.to_dict()["seen_plants"] == ["plant1", "renamed"]
    assert "2 seen in training" in str(scores)
    assert "too good: plant1, renamed" in capsys.readouterr().err


def test_a_class_that_the_model_lacks_is_announced_and_missed(trained, scans, capsys):
    scores = plantcept.evaluate(scans, weights=trained, labels="stem=2,fruit=3,leaf=4+")
    assert scores.classes["fruit"].iou == 0
    assert "misses every point of fruit" in capsys.readouterr().err


@pytest.mark.parametrize(("labels", "message"), [(None, "--labels"), ("a=2,b=3+", "none of the model's")])
def test_labels_that_cannot_be_scored_get_a_plain_message(labels, message, trained, scans):
    with pytest.raises(PlantceptError, match=message):
        plantcept.evaluate(scans, weights=trained, labels=labels)
