import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import plantcept
from plantcept import registry
from plantcept.cleaning.cleaner import find_plant
from plantcept.cli import main
from plantcept.inference.lazy_model import Model
from plantcept.inference.segmenter import Segmentation
from plantcept.measuring.relabelling import numbered_like
from plantcept.traits import specimen

DAYS = 3, 4, 5, 6, 7
COUNTS = [4, 4, 4, 5, 5]
OPTIONS = {"unit": "mm", "up": "+z", "jobs": 1, "plot": False}


@pytest.fixture
def scans(plant_on):
    rng = np.random.default_rng(0)
    return {day: plant_on(day, rng) for day in DAYS}


@pytest.fixture
def by_model(monkeypatch, tmp_path):
    """Measures bare scans with a model that gives the labels which these clouds have."""

    def measure(scans):
        def segment(cloud, clean):
            own = scans[int(cloud.name[-2:])]
            labelled = replace(cloud, segment=own.segment, instance=own.instance, classes=own.classes)
            found = {"cloud": labelled, "up": np.eye(3)[2], "cleaning": find_plant(cloud, False)}
            return Segmentation(**found, scores=np.ones(0), confidence=1.0, doubt="")

        monkeypatch.setattr(Model, "load", lambda _: segment)
        monkeypatch.setattr(Model, "digest", "")
        monkeypatch.setattr(Model, "remarks", lambda _: [])
        monkeypatch.setattr(Model, "run", SimpleNamespace(leaf_instance="leaf", caveat=""))
        for day, cloud in scans.items():
            np.save(tmp_path / f"a_D{day:02}.npy", cloud.coord)
        return plantcept.measure(tmp_path, out=tmp_path / "out", **OPTIONS)

    return measure


@pytest.fixture
def by_labels(tmp_path_factory):
    def measure(scans, **options):
        folder = tmp_path_factory.mktemp("labelled")
        for day, cloud in scans.items():
            np.save(folder / f"a_D{day:02}.npy", np.c_[cloud.coord, cloud.instance + 1])
        return plantcept.measure(folder, out=folder / "out", labels="stem=0,leaf=1+", **OPTIONS, **options)

    return measure


def rows_of(results, trait, day=None):
    return [row for row in results.rows if row.trait == trait and (day is None or row.date == f"D{day:02}")]


def values(results, trait, day=None):
    return [row.value for row in rows_of(results, trait, day)]


def relabelled(cloud, rows, instance):
    segment = np.where(rows, instance >= 0, cloud.segment)
    return replace(cloud, segment=segment, instance=np.where(rows, instance, cloud.instance))


def split(cloud):
    return relabelled(cloud, (cloud.instance == 1) & (np.hypot(*cloud.coord.T[:2]) > 16), 9)


def with_sliver(cloud):
    return relabelled(cloud, (cloud.segment == 0) & (np.abs(cloud.coord[:, 2] - 10) < 2), 9)


def merged(cloud):
    return relabelled(cloud, cloud.instance == 1, 0)


@pytest.mark.parametrize("spoil", [split, with_sliver, merged])
def test_a_models_mistake_in_one_scan_is_put_right_and_told(scans, by_model, by_labels, spoil):
    true, results = by_labels(scans), by_model(scans | {4: spoil(scans[4])})
    assert values(results, "leaf_count") == values(results, "leaves_appeared") == COUNTS
    assert [bool(row.flag) for row in rows_of(results, "leaf_count")] == [day == 4 for day in DAYS]
    assert any("other scans" in note and note.endswith("a_D04") for note in results.notes)
    areas, true_areas = ({row.track_id: row.value for row in rows_of(each, "leaf_area", 4)} for each in (results, true))
    assert areas == pytest.approx(true_areas, rel=0.15)
    assert values(results, "total_leaf_area", 4) == pytest.approx([sum(areas.values())])


def test_a_leaf_that_a_model_misses_is_counted_but_has_no_values(scans, by_model):
    shown = scans[4].instance != 2
    results = by_model(scans | {4: scans[4][shown]})
    assert values(results, "leaf_count") == COUNTS
    areas = {row.track_id: row.value for row in rows_of(results, "leaf_area", 4)}
    assert [track for track in (1, 2, 3, 4) if areas[track] is None] == [3]
    assert "lacks 1" in rows_of(results, "total_leaf_area", 4)[0].flag
    assert sum(each["date"] == "D04" and each["organ"] == "leaf" for each in results.by_organ) == 4


def test_leaves_that_drop_and_appear_are_no_mistakes(plant_on, by_model):
    rng = np.random.default_rng(0)
    results = by_model({day: plant_on(day, rng, without=[0] * (day > 3)) for day in (3, 4, 5, 6)})
    assert values(results, "leaf_count") == [4, 3, 3, 4]
    assert values(results, "leaves_appeared") == [4, 4, 4, 5]
    assert not results.notes


@pytest.mark.parametrize(("spoil", "count"), [(split, 5), (with_sliver, 5), (merged, 3)])
def test_a_users_own_labels_stand(scans, by_labels, spoil, count):
    results = by_labels(scans | {4: spoil(scans[4])})
    assert values(results, "leaf_count") == [4, count, 4, 5, 5]
    assert not results.notes


def on_its_side(cloud):
    return replace(cloud, coord=cloud.coord[:, [2, 0, 1]])


@pytest.mark.parametrize("day", [3, 5])
def test_a_plant_does_not_lie_down_for_a_day(scans, by_labels, day):
    true, results = by_labels(scans), by_labels(scans | {day: on_its_side(scans[day])})
    assert values(results, "plant_height") == pytest.approx(values(true, "plant_height"))
    assert ["stood up" in row.flag for row in rows_of(results, "plant_height")] == [each == day for each in DAYS]
    assert all(row.track_id == row.organ_id for row in rows_of(results, "leaf_area"))


def test_a_first_run_skips_no_scan_and_a_second_says_so_once(scans, tmp_path, capsys):
    for day, cloud in (scans | {5: on_its_side(scans[5])}).items():
        plantcept.write(cloud, tmp_path / "scans" / f"a_D{day:02}.ply")
    for expected in [], ["5"]:
        assert main(["measure", str(tmp_path / "scans"), "--out", str(tmp_path / "out"), "--jobs", "1"]) == 0
        assert re.findall(r"(\d+) scans? skipped", capsys.readouterr().out) == expected


def test_a_plant_that_is_stood_up_has_each_flag_once(scans, by_model, monkeypatch):
    monkeypatch.delitem(OPTIONS, "up")
    (height,) = rows_of(by_model(scans | {5: on_its_side(scans[5])}), "plant_height", 5)
    assert "stood up" in height.flag and height.flag.count("up axis estimated") == 1


def test_a_plant_that_never_stands_again_is_measured_as_it_lies_and_still_tracked(scans, by_labels):
    results = by_labels(scans | {7: on_its_side(scans[7])})
    (height,) = rows_of(results, "plant_height", 7)
    assert "as it lies" in height.flag
    assert height.value < 0.8 * np.ptp(scans[7].coord[:, 2])
    assert all(row.track_id == row.organ_id for row in rows_of(results, "leaf_area"))


def test_new_labels_keep_the_ids_of_the_old(scans):
    old = scans[4]
    new = replace(old, instance=np.where(old.instance < 0, -1, 3 - old.instance))
    assert np.array_equal(numbered_like(new, with_sliver(old)).instance, old.instance)
    ids = set(numbered_like(new, merged(old)).instance)
    assert len(ids) == 5
    assert ids & {-1, 0, 1, 2, 3} == {-1, 0, 2, 3}


def test_the_phyllochron_is_the_time_between_leaves_even_as_the_oldest_drops(plant_on, by_labels, tmp_path):
    rng = np.random.default_rng(0)
    (groups := tmp_path / "groups.csv").write_text("plant,cultivar\na,one\n")
    results = by_labels({day: plant_on(day, rng, [0] * (day > 6)) for day in (1, 4, 7, 10)}, groups=groups)
    assert [curve.phyllochron for curve in results.curves if curve.phyllochron] == pytest.approx([3])
    assert [each.groups[0].mean for each in results.comparisons if each.trait == "phyllochron"] == pytest.approx([3])
    assert not any(curve.phyllochron for curve in by_labels({day: plant_on(day, rng) for day in (1, 4)}).curves)


def test_leaflets_that_one_scan_fails_to_gather_follow_the_others(by_labels, monkeypatch):
    dataset = registry.load("datasets", "soybean-sim")(points=6000)
    scan, stem = dataset.scans()[-1], next(each.id for each in dataset.classes if each.name == "stem")
    scans = {day: dataset.series(scan, [day / 100])[0] for day in (12, 14, 16, 18)}
    scans = {day: cloud[(cloud.segment == stem) | (cloud.instance >= 0)] for day, cloud in scans.items()}
    blades = [each for each in dataset.plant(scan, 0.14).organs if each.class_name == "leaf"]
    build, built = specimen.build_graph, []

    def failing_once(stalks, foot, parts, gather, *known):
        built.append(parts)
        return build(stalks, foot, parts, len(built) != 2, *known)

    monkeypatch.setattr(specimen, "build_graph", failing_once)
    results = by_labels(scans, leaflets=True)
    assert values(results, "leaf_count", 14) == [len({blade.traits["rank"] for blade in blades})] != [len(blades)]
    assert any("gathered" in note and "a_D14" in note for note in results.notes)
    leaves, leaflets = (
        [{row.track_id for row in rows_of(results, trait, day)} for day in scans]
        for trait in ("leaf_rank", "leaflet_area")
    )
    assert leaves[0] == leaves[1] == set(range(1, len(leaves[0]) + 1))
    assert leaflets[0] == leaflets[1] != set()
