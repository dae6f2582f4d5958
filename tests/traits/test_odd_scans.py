"""Wrong labels, missing facts and degenerate input."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.labels.kinds import kind_of
from plantcept.traits import measure_plant

SIZES = [("plant_height", None), ("stem_diameter", None), ("total_leaf_area", None), ("leaf_count", None)]
SIZES += [(trait, leaf) for trait in ("leaf_length", "leaf_area") for leaf in range(1, 6)]


def plus(cloud, points, segment, instance):
    count = len(points)
    return Cloud(
        np.vstack([cloud.coord, points]),
        segment=np.append(cloud.segment, np.broadcast_to(segment, count)),
        instance=np.append(cloud.instance, np.broadcast_to(instance, count)),
        classes=cloud.classes,
        unit=cloud.unit,
        up=cloud.up,
    )


def assert_alike(found, expected, rel=0.02):
    assert [found[key].value for key in SIZES] == approx([expected[key].value for key in SIZES], rel=rel)


def test_nan_rows_removed_rows_and_far_strays_do_no_harm(table, herb_scan, herb_table):
    cloud = plus(herb_scan, np.array([[np.nan, 0, 0], [0, np.inf, -np.inf]]), 2, 1)
    cloud = plus(cloud, np.random.default_rng(0).uniform(-300, 300, (400, 3)), [-1, -2] * 200, 1)
    cloud = plus(cloud, np.array([[0, 0, 2e5], [0, 0, -2e5], [2e5, 0, 0]]), [2, 1, 0], [3, -1, -1])
    cloud = plus(cloud, np.random.default_rng(1).normal(1e5, 5, (50, 3)), 2, 9)
    assert_alike(table(cloud), herb_table)


def test_a_few_wrong_labels_do_little_harm(table, herb_scan, herb_table):
    rng, segment, instance = np.random.default_rng(0), herb_scan.segment.copy(), herb_scan.instance.copy()
    wrong = (segment > 0) & (rng.random(len(segment)) < 0.02)
    instance[wrong] = rng.integers(0, 6, wrong.sum())
    third = np.flatnonzero(instance == 3)
    patch = herb_scan.coord[third] - np.median(herb_scan.coord[third], axis=0)
    instance[third[np.linalg.norm(patch, axis=1).argsort()[:40]]] = 1
    segment[wrong] = np.where(instance[wrong] > 0, 2, 1)
    assert_alike(table(replace(herb_scan, segment=segment, instance=instance)), herb_table, 0.04)


def test_a_stem_whose_tip_lies_beyond_a_stretch_taken_for_leaf_keeps_its_height(table):
    turn, height = np.random.default_rng(0).uniform(0, 2 * np.pi, 3000), np.linspace(0, 500, 3000)
    is_wrong = (height > 380) & (height < 470)
    classes = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)
    coord = np.c_[4 * np.cos(turn), 4 * np.sin(turn), height]
    cloud = Cloud(coord, segment=1 * is_wrong, instance=is_wrong - 1, classes=classes, unit="mm", up="+z")
    assert table(cloud)["plant_height", None].value == approx(500, abs=1)
    assert table(cloud[~is_wrong])["plant_height", None].value == approx(380, abs=1)


def test_specks_are_not_leaves(table, herb_scan):
    rng = np.random.default_rng(0)
    specks = herb_scan.coord[herb_scan.segment == 2][:30].repeat(3, axis=0) + rng.normal(0, 0.3, (90, 3))
    count = table(plus(herb_scan, specks, 2, np.arange(10, 40).repeat(3)))["leaf_count", None]
    assert (count.value, count.flag) == (5, "specks left out: 30")


@pytest.mark.parametrize("count", [0, 1, 3, 15, 60])
def test_tiny_clouds_give_reasons_and_no_errors(herb_scan, count):
    for each in measure_plant(replace(herb_scan[:count], up=None)).measurements:
        assert each.flag if each.value is None else np.isfinite(each.value)
        assert "Error" not in each.flag


def test_a_leaf_on_a_line_is_empty_and_costs_nothing_else(table, herb_scan, herb_table):
    found = table(plus(herb_scan, np.linspace([3, 0, 60], [40, 0, 70], 50), 2, 8))
    assert (found["leaf_area", 8].value, found["leaf_area", 8].flag) == (None, "the points lie on a line")
    assert found["total_leaf_area", None].value == approx(herb_table["total_leaf_area", None].value, rel=0.005)
    assert "lacks 1 of 6" in found["total_leaf_area", None].flag


def test_bare_soil_counts_nothing_and_measures_nothing(table, herb_scan):
    found = table(herb_scan[herb_scan.segment == 0]).values()
    assert {each.trait: each.value for each in found if each.value is not None} == dict.fromkeys(
        ["leaf_count", "leaflet_count", "branch_count", "fruit_count", "flower_count"], 0
    )
    assert all(each.flag for each in found if each.value is None)


def test_an_absent_class_is_not_an_empty_one(table, herb_scan, herb_table):
    assert herb_table["fruit_count", None].value == herb_table["total_fruit_volume", None].value == 0
    assert herb_table["source_sink_ratio", None].value is None
    found = table(replace(herb_scan, classes=herb_scan.classes[:3]))
    for trait in ("fruit_count", "total_fruit_volume", "source_sink_ratio", "fruit_volume"):
        assert (found[trait, None].value, found[trait, None].flag) == (None, "no fruit class")


def test_without_a_unit_lengths_are_in_scan_units(table, herb_scan, herb_table):
    found = table(replace(herb_scan, coord=herb_scan.coord / 1000, unit=None))
    assert found["leaf_area", 1].value == approx(herb_table["leaf_area", 1].value / 1e6, rel=1e-3)
    assert (found["leaf_length", 1].unit, found["leaf_area", 1].unit) == ("scan units", "scan units2")
    assert found["stem_diameter", None].value == approx(0.005, rel=0.03)
    assert "no unit" in table(replace(herb_scan, unit=None), diameter_height=10)["stem_diameter", None].flag


def test_an_absurd_size_is_flagged(table, herb_scan):
    found = table(replace(herb_scan, unit="m"))
    assert "check the unit" in found["plant_height", None].flag
    assert found["leaf_count", None].flag == ""


def test_leaves_without_instances_are_told_apart_by_their_gaps(table, herb_scan, herb_table):
    found = table(replace(herb_scan, instance=None))
    assert found["leaf_count", None].value == 5
    assert found["total_leaf_area", None].value == approx(herb_table["total_leaf_area", None].value, rel=0.02)
    assert "no instance labels" in found["leaf_count", None].flag


def test_a_stake_is_no_part_of_the_plant(table, herb_scan, herb_table):
    cloud = plus(herb_scan, np.linspace([10, 10, 0], [10, 10, 400], 300), 7, -1)
    assert_alike(table(replace(cloud, classes=(*cloud.classes, OrganClass("stake", 7)))), herb_table)


def test_classes_are_known_by_their_usual_names():
    names = {"Leaves": "leaf", "leaflets": "leaf", "Main stem": "stem", "MAINSTEM": "stem", "main_stalk": "stem"}
    names |= {"Berries": "fruit", "petioles": "petiole", "flower pot": "ground", "Stake": "stake"}
    assert {name: kind_of(name) for name in names} == names


@pytest.mark.parametrize("options", [{"leaf_instance": "frond"}, {"diameter_height": -1}, {"diameter_height": np.nan}])
def test_bad_options_are_refused(herb_scan, options):
    with pytest.raises(PlantceptError):
        measure_plant(herb_scan, **options)


def test_a_scan_without_labels_is_refused(herb_scan):
    with pytest.raises(PlantceptError, match="no labels"):
        measure_plant(Cloud(herb_scan.coord))


def test_a_plugin_that_fails_costs_no_other_trait(install, table, herb_scan, herb_table):
    source = """
from plantcept.interfaces import Trait

class Top(Trait):
    organ, unit = "leaf", "mm"
    def __call__(self, organ):
        return 1 / (organ.id - 2) * 0 + organ.points[:, 2].max() - organ.plant.base[2]
"""
    install("plantcept-mine", source, {"traits": {"leaf_top": "Top", "missing": "Missing"}})
    found = table(herb_scan)
    assert found["leaf_top", 5].value == approx(herb_table["plant_height", None].value)
    assert found["leaf_top", 2].value is None
    assert "ZeroDivisionError" in found["leaf_top", 2].flag
    assert "broken" in found["missing", None].flag
    assert_alike(found, herb_table, 1e-9)


def test_measuring_imports_nothing_that_one_scan_does_not_need():
    script = (
        "import sys, plantcept.traits.plant, plantcept.traits.tracking.tracks, plantcept.measuring.groups\n"
        "import plantcept.report\n"
        "assert not {'torch', 'pyarrow', 'laspy', 'scipy.optimize', 'scipy.sparse.csgraph'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
