from dataclasses import replace

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

import plantcept
from plantcept import Cloud
from plantcept.data.sampling.farthest import FarthestPoints
from plantcept.experiment.source import open_source
from plantcept.failures import Failures
from plantcept.inference.ranking import Candidate, ordered
from plantcept.training.examples import load_examples
from plantcept.training.orientation import with_estimated_axes


@pytest.fixture(scope="module")
def labelled(seedling, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    coord = np.vstack([seedling(3, points=3000).coord, [[5e4, 0, 0]]])
    plantcept.write(Cloud(coord, fields={"confidence": np.full(len(coord), 7.0)}), folder / "scan.ply")
    return plantcept.segment(folder / "scan.ply", out=folder / "labelled")[0]


def corrected(path, out, edit):
    """As CloudCompare saves a file: every field a float, and no comment kept."""
    rows = PlyData.read(path)["vertex"].data
    rows = rows.astype([(name, "f4") for name in rows.dtype.names])
    edit(rows)
    PlyData([PlyElement.describe(rows, "vertex")], comments=["Created by CloudCompare"]).write(out)
    return out


def example_of(path):
    source = open_source(path)
    return load_examples(source, source.scans, 4096, FarthestPoints(), 0, Failures(1))[0]


def test_each_point_has_a_confidence_and_the_scanners_own_is_kept(labelled, tmp_path):
    fields = plantcept.read(labelled).fields
    assert (fields["input_confidence"] == 7).all() and fields["confidence"][-1] == 0
    assert 0 < fields["confidence"][:-1].min() < 0.9 < np.median(fields["confidence"]) <= 1
    again = plantcept.read(plantcept.segment(labelled, out=tmp_path)[0]).fields
    assert [name for name in again if "confidence" in name] == [name for name in fields if "confidence" in name]


def test_a_leaf_corrected_to_stem_needs_no_change_of_its_organ(labelled, tmp_path, capsys):
    def edit(rows):
        rows["scalar_segment"][rows["scalar_instance"] == 0] = 0

    path = corrected(labelled, tmp_path / "plant.ply", edit)
    cloud = plantcept.read(path)
    assert [(each.name, each.counted) for each in cloud.classes] == [("stem", False), ("leaf", True)]
    assert set(cloud.instance[cloud.segment == 0]) == {-1}
    run = plantcept.train(path, steps=2, views=1, out=tmp_path / "run")
    assert run.classes == cloud.classes and "warning" not in capsys.readouterr().err


def test_a_file_that_nobody_corrected_draws_a_warning(labelled, capsys):
    example_of(labelled)
    assert "still as `segment` wrote them" in capsys.readouterr().err


def test_what_cleaning_removed_is_not_shown_in_training_but_unlabelled_points_are(labelled, tmp_path):
    def edit(rows):
        rows["scalar_segment"][:500], rows["scalar_segment"][500:700] = -1, -2

    segment = example_of(corrected(labelled, tmp_path / "plant.ply", edit)).cloud.segment
    assert (len(segment), np.count_nonzero(segment == -2)) == (2500, 200)


def test_a_few_labels_do_not_turn_a_plant_over(seedling, tmp_path):
    cloud = seedling(3, points=3000)
    top = cloud.coord[cloud.segment == 2, 1].max()
    # The top of the stem and the lowest leaf: by these labels alone, the plant would lie on its side.
    is_labelled = (cloud.instance == 5) | ((cloud.segment == 2) & (cloud.coord[:, 1] > top - 5))
    plantcept.write(replace(cloud, segment=np.where(is_labelled, cloud.segment, -2)), tmp_path / "plant.ply")
    assert with_estimated_axes([example_of(tmp_path / "plant.ply")])[0].up == "+y"


def test_the_scan_that_confuses_the_model_ranks_first_and_a_useless_one_last(seedling, tmp_path):
    clear, rng = seedling(1, points=3000).coord, np.random.default_rng(0)
    crowded = seedling(2, points=3000, leaves=9).coord + rng.normal(0, 0.8, (3000, 3))
    for name, coord in {"clear": clear, "crowded": crowded, "bare": clear[::20]}.items():
        plantcept.write(Cloud(coord), tmp_path / f"{name}.ply")
    ranking = plantcept.rank(tmp_path)
    assert [(each.scan, bool(each.note)) for each in ranking.scans] == [
        ("crowded", False),
        ("clear", False),
        ("bare", True),
    ]
    assert str(ranking).splitlines()[1].split()[::3] == ["1", "crowded"]


def test_the_ranking_turns_to_another_kind_of_plant_before_it_repeats_one():
    scans = {"bush": (0.7, 80, 0.2), "twin": (0.71, 78, 0.2), "podded": (0.8, 80, 0.5), "seedling": (0.95, 4, 0.2)}
    ranked = ordered([Candidate(name, *values, "") for name, values in scans.items()])
    assert [each.scan for each in ranked] == ["bush", "podded", "seedling", "twin"]
    assert ordered([Candidate("wall", 0.5, 1, 0, "no plant")])[0].scan == "wall"
