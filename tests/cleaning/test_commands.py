from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.cli import main
from plantcept.report import preview

TURN = Rotation.from_rotvec([1.0, 0.4, 0.2])


def saved(coord, path):
    plantcept.write(Cloud(coord), path)
    return path


def height(results):
    return next(row for row in results.rows if row.trait == "plant_height")


@pytest.fixture
def potted(staged, tmp_path):
    """The scene, and its file: turned, and in a unit of 40 mm."""
    scene = staged("table", cube=30.0)
    return scene, saved(TURN.apply(scene.cloud.coord) / 40, tmp_path / "raw.ply")


def test_clean_keeps_every_row_and_marks_what_it_removed(potted, tmp_path, capsys):
    scene, path = potted
    assert main(["clean", str(path), "--out", str(tmp_path / "out"), "--picture"]) == 0
    cleaned = plantcept.read(tmp_path / "out" / "raw.ply")
    assert np.array_equal(cleaned.coord, plantcept.read(path).coord)
    assert np.mean(cleaned.segment == np.where(scene.is_plant, 0, -1)) > 0.995
    assert " pot" in capsys.readouterr().out and (tmp_path / "out" / "raw.png").exists()


@pytest.mark.parametrize("known", ["cube", "pot", "distance"])
def test_a_known_size_and_the_pot_restore_the_plant_s_own_frame(known, potted, tmp_path):
    scene, path = potted
    scale = {"cube": "cube=3cm", "pot": f"pot={scene.pot_width}mm", "distance": "1,0,0 to 1,3,4 = 0.2m"}[known]
    (output,) = plantcept.clean(path, out=tmp_path / "out", scale=scale, upright=True, drop=True)
    cleaned = plantcept.read(output)
    assert (cleaned.unit, cleaned.up) == ("mm", "+z")
    assert cleaned.coord[:, 2].max() == pytest.approx(scene.cloud.coord[:, 2].max(), rel=0.03)
    assert len(cleaned) == pytest.approx(scene.is_plant.sum(), rel=0.03)


def test_a_plant_alone_is_stood_on_its_stem(staged, tmp_path):
    coord = staged("nothing").cloud.coord
    (output,) = plantcept.clean(saved(coord * [1, -1, -1], tmp_path / "a.ply"), out=tmp_path / "out", upright=True)
    np.testing.assert_allclose(plantcept.read(output).coord[:, 2], coord[:, 2], atol=2)


@pytest.mark.parametrize("thing", ["cube", "pot"])
def test_a_missing_reference_is_an_error(thing, staged, tmp_path):
    path = saved(staged("soil").cloud.coord, tmp_path / "a.ply")
    with pytest.raises(PlantceptError, match=f"names a {thing}, but none"):
        plantcept.clean(path, out=tmp_path / "out", scale=f"{thing}=5cm")
    assert not (tmp_path / "out" / "a.ply").exists()


def test_steps_can_be_chosen(potted, tmp_path):
    scene, path = potted
    ids = {each.name: each.id for each in scene.cloud.classes}
    segment = plantcept.read(plantcept.clean(path, out=tmp_path / "a", steps="ground")[0]).segment
    assert (segment[scene.cloud.segment == ids["table"]] == -1).mean() > 0.9
    assert (segment[scene.cloud.segment == ids["soil"]] == 0).all()
    segment = plantcept.read(plantcept.clean(path, out=tmp_path / "b", steps="voxel=1000")[0]).segment
    assert (segment == 0).sum() == 1


@pytest.mark.parametrize(
    "options",
    [{"steps": each} for each in ("pots", "voxel=0", "voxel=nan", "voxel=1:2", "radius=2.5", "exg", "radius=5:1e-9")]
    + [{"scale": each} for each in ("cube=5", "pot=0mm", "ball=5cm", "0,0,0 to 0,0,0=1m", "1,2 to 3,4=1m")],
    ids=str,
)
def test_bad_options_get_a_message(options, tmp_path):
    path = saved(np.random.default_rng(0).random((50, 3)), tmp_path / "a.ply")
    with pytest.raises(PlantceptError, match=r"--steps|--scale|the step"):
        plantcept.clean(path, out=tmp_path / "out", **options)


def test_segment_and_measure_clean_by_default(potted, trained, tmp_path):
    scene, path = potted
    (output,) = plantcept.segment(path, weights=trained, out=tmp_path / "a")
    labelled = plantcept.read(output)
    assert np.mean((labelled.segment >= 0) == scene.is_plant) > 0.995
    assert "removed" in {label.name for label in preview(labelled).panes[""]}
    direct = plantcept.measure(path, weights=trained, scale="cube=30mm", out=tmp_path / "b")
    again = plantcept.measure(output, scale="cube=30mm", out=tmp_path / "c")
    for found in (height(direct), height(again)):
        assert (found.value, found.unit) == (pytest.approx(scene.cloud.coord[:, 2].max(), rel=0.03), "mm")
    places = np.array([[row[axis] for axis in "xyz"] for row in direct.by_organ])  # in the scan's unit, not in mm
    plant = labelled.coord[labelled.segment >= 0]
    assert np.linalg.norm(places[:, None] - plant, axis=2).min(axis=1).max() < 0.05 * np.ptp(plant, axis=0).max()
    assert any("removed a pot" in note for note in direct.notes)


def test_cleaning_can_be_turned_off_but_an_earlier_one_holds(potted, segmenter, tmp_path):
    _, path = potted
    assert (segmenter(plantcept.read(path), clean=False).cloud.segment >= 0).all()
    earlier = plantcept.read(plantcept.clean(path, out=tmp_path / "out", steps="ground")[0])
    assert np.array_equal(segmenter(earlier, clean=False).cloud.segment == -1, earlier.segment == -1)


def test_labelled_pot_and_table_are_scored_though_the_model_lacks_them(staged, trained, tmp_path):
    cloud = staged("table").cloud
    np.savetxt(tmp_path / "a.txt", np.c_[cloud.coord, cloud.segment])
    scores = plantcept.evaluate(tmp_path / "a.txt", weights=trained, labels="stem=0,leaf=1,soil=2,pot=3,table=4")
    assert scores.classes["table"].iou > 0.9 and scores.classes["pot"].iou > 0.7


def test_a_model_with_a_soil_class_gives_it_to_all_that_the_plant_stands_on(staged, segmenter):
    scene = staged("table")
    classes = OrganClass("soil", 7), segmenter.classes[1]
    found = plantcept.Segmenter(segmenter.network, segmenter.plan, classes)(replace(scene.cloud, up=None)).cloud
    assert np.mean(found.segment[~scene.is_plant] == 7) > 0.99
