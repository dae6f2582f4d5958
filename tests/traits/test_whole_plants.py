"""Whole plants: their values, and what must not change them."""

from dataclasses import replace

import numpy as np
import pytest
import trait_accuracy
from pytest import approx
from scipy.spatial.transform import Rotation

from plantcept.simulate import Plant, blade, heading, stem
from plantcept.traits import measure_plant

TARGETS = {
    "plant_height": 2,
    "stem_diameter": 5,
    "leaf_length": 2,
    "leaf_width": 3,
    "leaf_area": 3,
    "leaf_angle": 2,
    "leaf_inclination": 2,
    "petiole_angle": 2,
    "fruit_volume": 5,
}


def values(table, without=("leaf_azimuth",)):
    return {key: each.value for key, each in table.items() if each.value is not None and each.trait not in without}


def test_a_plant_of_known_size(herb, herb_table):
    assert herb_table["plant_height", None].value == approx(herb.height, rel=0.01)
    assert herb_table["stem_length", None].value == approx(120, rel=0.02)
    assert herb_table["stem_diameter", None].value == approx(5, rel=0.03)
    assert herb_table["leaf_count", None].value == 5
    flat = np.vstack([organ.parts[0].mesh.vertices[:, :2] for organ in herb.organs])
    assert herb_table["canopy_width", None].value == approx(
        np.linalg.norm(flat[:, None] - flat, axis=2).max(), rel=0.02
    )
    for leaf in herb.organs[1:]:
        assert herb_table["leaf_rank", leaf.id].value == leaf.id
        assert herb_table["leaf_azimuth", leaf.id].value == approx(leaf.traits["azimuth"], abs=3)
        assert herb_table["leaf_angle", leaf.id].value == approx(90 - leaf.traits["inclination"], abs=2)
    assert [each for each in herb_table.values() if each.value is not None and each.flag] == []


@pytest.mark.parametrize("crop", trait_accuracy.CROPS)
def test_simulated_crops_are_measured_to_their_targets(crop):
    pytest.importorskip(f"plantcept_{crop}")
    dataset, pairs = trait_accuracy.simulated(crop, 100_000), []
    for scan in dataset.scans()[:2]:
        cloud = dataset.read(scan)
        traits = measure_plant(cloud, leaf_instance=dataset.leaf_instance)
        pairs += trait_accuracy.pairs(dataset.plant(scan), cloud, cloud, traits)
    for trait, target in TARGETS.items():
        errors = [abs(trait_accuracy.error(true, each)) for name, true, each in pairs if name == trait]
        assert np.median(errors or [0]) <= target, trait
    diameter = next(each for each in traits.measurements if each.trait == "stem_diameter")
    assert ("rosette" in diameter.flag) == (crop == "strawberry")


@pytest.mark.parametrize(
    "change",
    [
        lambda cloud: replace(cloud, coord=cloud.coord / 1000 + [665187, 5648349, 240], unit="m"),
        lambda cloud: cloud[np.random.default_rng(0).permutation(len(cloud))],
        lambda cloud: cloud[np.tile(np.arange(len(cloud)), 2)],
        lambda cloud: replace(cloud, coord=Rotation.from_rotvec([0, 0, 1]).apply(cloud.coord)),
        lambda cloud: replace(cloud, coord=cloud.coord[:, [1, 2, 0]], up="+y"),
        lambda cloud: replace(cloud, coord=cloud.coord[:, [0, 2, 1]] * [1, -1, 1], up="-y"),
    ],
    ids=["metres at UTM offsets", "shuffled", "doubled", "turned", "+y up", "-y up"],
)
def test_the_same_plant_has_the_same_traits(table, herb_scan, herb_table, change):
    assert values(table(change(herb_scan))) == approx(values(herb_table), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("soil", [True, False])
@pytest.mark.parametrize("turn", [(np.pi / 2, 0, 0), (np.pi, 0, 0)])
def test_up_is_estimated_and_says_so(table, herb_scan, herb_table, soil, turn):
    rotation, cloud = Rotation.from_rotvec(turn), herb_scan[(herb_scan.segment > 0) | soil]
    cloud = replace(cloud, coord=rotation.apply(cloud.coord), up=None)
    assert measure_plant(cloud).up == approx(rotation.apply([0, 0, 1]))
    found = table(cloud)
    assert found["plant_height", None].value == approx(herb_table["plant_height", None].value, rel=0.01)
    assert "estimated" in found["plant_height", None].flag
    assert found["leaf_area", 1].flag == ""


def test_a_tilted_scan_is_levelled_by_its_soil(herb_scan):
    rotation = Rotation.from_rotvec([0.4, 0.2, 0])
    up = measure_plant(replace(herb_scan, coord=rotation.apply(herb_scan.coord), up=None)).up
    assert np.degrees(np.arccos(up @ rotation.apply([0, 0, 1]))) < 4


def test_height_is_from_the_soil_where_the_stem_is_not_seen(table, herb, herb_scan):
    cloud = herb_scan[(herb_scan.segment != 1) | (herb_scan.coord[:, 2] > 10)]
    assert table(cloud)["plant_height", None].value == approx(herb.height, rel=0.01)
    assert table(cloud[cloud.segment > 0])["plant_height", None].value == approx(herb.height - 10, rel=0.01)


def test_marks_lie_on_the_scan_in_its_own_frame(herb_scan, herb_table):
    cloud = replace(herb_scan, coord=herb_scan.coord[:, [1, 2, 0]] / 1000 + 50, unit="m", up="+y")
    traits = measure_plant(cloud)
    assert {mark.kind for mark in traits.marks} == {"length", "width", "angle", "diameter", "height", "outline"}
    assert traits.base == approx([50, 50, 50], abs=0.002)
    (midrib,) = (mark.points for mark in traits.marks if (mark.organ_id, mark.trait) == (1, "leaf_length"))
    assert np.linalg.norm(midrib[:, None] - cloud.coord[cloud.instance == 1], axis=2).min(axis=1).max() < 0.004
    length = 1000 * np.linalg.norm(np.diff(midrib, axis=0), axis=1).sum()
    assert length == approx(herb_table["leaf_length", 1].value, rel=0.002)


def test_the_leaves_of_a_whorl_are_ranked_from_the_outside_in(scan, table):
    plant, green = Plant(), (0.2, 0.5, 0.2)
    plant.add("stem", stem(120, 6, green))
    for azimuth, height, elevation in ((0, 60, 30), (180, 120, 25), (60, 116, 50), (270, 113, 70)):
        base = 3 * heading(azimuth, 0)[0] + [0, 0, height]
        plant.add("leaf", blade(base, heading(azimuth, elevation), 110, 20, green))
    measured = table(scan(plant))
    assert [measured["leaf_rank", leaf].value for leaf in (1, 2, 3, 4)] == [1, 2, 3, 4]
