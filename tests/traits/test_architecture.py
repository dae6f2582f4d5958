"""The graph and what is read from it, on plants whose geometry is known."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from plantcept import Cloud, OrganClass
from plantcept.graph.building import build_graph
from plantcept.graph.plant_graph import Part
from plantcept.simulate import Leaf, Leaflet, Node, Plant, Scanner, arc, berry, blade, heading, stem, tube
from plantcept.traits import Specimen

GREEN, UP = (0.2, 0.5, 0.2), np.array([0.0, 0, 1])
HEIGHTS, AZIMUTHS = [40, 75, 120, 150], [10, 147, 285, 62]
SIMPLE = [Leaflet()]
BRANCHES = [(100, 30, 35, 160), (220, 200, 60, 120), (330, 100, 80, 70)]  # height, azimuth, angle and length


def shoot(leaflets=SIMPLE, heights=HEIGHTS, azimuths=AZIMUTHS):
    """Leaves on petioles that leave the stem 30 degrees above the horizontal, with flat blades in line."""
    plant, rng = Plant(), np.random.default_rng(0)
    plant.add("stem", stem(heights[-1] + 2, 5, GREEN))
    for height, azimuth in zip(heights, azimuths, strict=True):
        leaf = Leaf(azimuth, 60, 40, 22, GREEN, stalk=60, disorder=0, leaflets=leaflets)
        stalks, blades = leaf.build(Node(UP * height, UP, 2.5), rng)
        plant.add("stem", *stalks)
        for part in blades:
            plant.add("leaf", part)
    return plant


def column(table, trait, organ=None):
    return [each.value for each in table.values() if each.trait == trait and organ in (None, each.organ)]


@pytest.fixture(scope="module")
def bare_stem(scan):
    plant = Plant()
    plant.add("stem", stem(450, 6, GREEN))
    for height, azimuth, angle, length in BRANCHES:
        plant.add("stem", tube(arc(UP * height, azimuth, 90 - angle, length), 4, GREEN))
    return scan(plant, 10_000)


@pytest.fixture(scope="module")
def trifoliate(scan):
    plant = shoot([Leaflet(), Leaflet(0.8, 85, 0.9, 0.1), Leaflet(0.8, -85, 0.9, 0.1)])
    return plant, scan(plant, 30_000)


def test_nodes_of_a_shoot(scan, table):
    found = table(scan(shoot(), 30_000))
    assert column(found, "insertion_height") == approx(HEIGHTS, abs=1.5)
    assert column(found, "internode_length") == approx(np.diff(HEIGHTS), rel=0.03)
    assert column(found, "divergence_angle") == approx(np.diff(AZIMUTHS) % 360, abs=3)
    assert column(found, "petiole_length") == approx([60] * 4, rel=0.04)
    assert column(found, "leaf_base_angle") == approx([60] * 4, abs=3)
    assert column(found, "leaf_droop") == approx([0] * 4, abs=5)
    assert column(found, "branch_count") == [0]


def test_a_mirrored_plant_turns_the_other_way(scan, table):
    cloud = scan(shoot(), 30_000)
    found = table(replace(cloud, coord=cloud.coord * [1, -1, 1]))
    assert column(found, "divergence_angle") == approx(-np.diff(AZIMUTHS) % 360, abs=3)


def test_an_internode_of_no_length_is_flagged(scan, table):
    plant = shoot(heights=[50, 110, 160], azimuths=[0, 120, 60])
    # An upright leaf is taken to be the younger, though it seems to join a little lower.
    stalks, blades = Leaf(240, 25, 40, 22, GREEN, stalk=60).build(Node(UP * 106, UP, 2.5), np.random.default_rng(0))
    plant.add("stem", *stalks)
    plant.add("leaf", *blades)
    found = table(scan(plant, 30_000))
    internodes = [each for each in found.values() if each.trait == "internode_length"]
    assert {(each.value == 0, "crowded" in each.flag) for each in internodes} == {(True, True), (False, False)}


def test_a_blade_that_begins_inside_the_stem_has_no_petiole_at_all(scan, table):
    plant = Plant()
    plant.add("stem", stem(300, 12, GREEN))
    for rank in range(1, 9):
        plant.add("leaf", blade(UP * 30 * rank + heading(137 * rank, 0)[0], heading(137 * rank, 60), 90, 20, GREEN))
    lengths = column(table(scan(plant)), "petiole_length")
    assert 0 in lengths and not any(0 < each < 0.1 for each in lengths)


def test_opposite_leaves_share_a_node(scan, table):
    found = table(scan(shoot(heights=[50, 50, 110, 110], azimuths=[0, 180, 90, 270]), 30_000))
    assert column(found, "internode_length") == approx([60, 60], rel=0.03)


@pytest.mark.parametrize("droop", [-30, 50, 130])
def test_droop_is_the_turn_between_the_middles_of_the_first_and_last_fifths(scan, table, droop):
    plant = Plant()
    plant.add("stem", stem(150, 5, GREEN))
    plant.add("leaf", blade((2.5, 0, 150), heading(0, 30), 120, 25, GREEN, droop=droop))
    assert column(table(scan(plant)), "leaf_droop") == approx([0.8 * droop], abs=5)


def test_side_axes_that_bear_nothing_are_branches(table, bare_stem):
    found, (heights, azimuths, angles, lengths) = table(bare_stem), np.transpose(BRANCHES)
    assert column(found, "branch_count") == [3]
    assert column(found, "branch_angle") == approx(angles, abs=3)
    assert column(found, "branch_length") == approx(lengths, rel=0.05)
    assert column(found, "insertion_height") == approx(heights, abs=6)
    assert column(found, "divergence_angle") == approx(np.diff(azimuths) % 360, abs=3)
    assert column(found, "stem_length") == approx([450], rel=0.01)


def test_gaps_are_bridged_and_marked(table, bare_stem):
    cloud = bare_stem[np.abs(bare_stem.coord[:, 2] - 380) > 20]
    assert column(table(cloud), "branch_count") == [3]
    main = Specimen(cloud).graph.stem
    assert main.curve.length == approx(450, rel=0.01)
    assert main.curve.places[~main.is_seen].mean() == approx(380, abs=5)


def test_a_stump_below_a_wide_gap_is_the_foot(table, bare_stem):
    found = table(bare_stem[np.abs(bare_stem.coord[:, 2] - 62) > 36])
    assert (column(found, "branch_count"), column(found, "stem_length")) == ([3], approx([450], rel=0.02))


def test_a_far_speck_is_no_part_of_the_stem(table, bare_stem):
    coord = bare_stem.coord.copy()
    coord[:15] = np.random.default_rng(0).normal([100, 0, 700], 1, (15, 3))
    assert column(table(replace(bare_stem, coord=coord)), "stem_length") == approx([450], rel=0.02)


def test_a_twig_with_two_leaves_is_no_compound_leaf(scan, table):
    plant, twig = shoot(), arc(UP * 97, 220, 35, 130)
    plant.add("stem", tube(twig, 3, GREEN))
    for azimuth in (170, 270):
        stalk = arc(twig[-1], azimuth, 20, 12)
        plant.add("stem", tube(stalk, 2, GREEN))
        plant.add("leaf", blade(stalk[-1], heading(azimuth, 10), 40, 22, GREEN))
    found = table(scan(plant, 30_000), leaf_instance="mixed")
    assert (column(found, "leaf_count"), column(found, "branch_count")) == ([6], [1])


def test_a_stem_that_leans_far_over_starts_at_its_end(table, herb_scan, herb_table):
    cloud = herb_scan[herb_scan.segment > 0]
    found = table(replace(cloud, coord=Rotation.from_euler("x", 70, degrees=True).apply(cloud.coord)))
    assert column(found, "leaf_rank") == [1, 2, 3, 4, 5]
    assert column(found, "internode_length") == approx(column(herb_table, "internode_length"), rel=0.05)


@pytest.mark.parametrize("leaf_instance", ["leaflet", "mixed"])
def test_leaflets_are_gathered_into_leaves(table, trifoliate, leaf_instance):
    plant, cloud = trifoliate
    found = table(cloud, leaf_instance=leaf_instance)
    assert (found["leaf_count", None].value, found["leaflet_count", None].value) == (4, 12)
    blades = [organ for organ in plant.organs if organ.class_name == "leaf"]
    areas = np.array([each.traits["area"] for each in blades])
    assert [found["leaflet_area", each.id].value for each in blades] == approx(areas, rel=0.05)
    assert column(found, "leaf_area") == approx(areas.reshape(4, 3).sum(axis=1), rel=0.05)
    assert sum(column(found, "leaf_area")) == approx(found["total_leaf_area", None].value)
    assert column(found, "petiole_length") == approx([48] * 4, rel=0.08)
    assert column(found, "leaf_length") == approx([52] * 4, rel=0.08)
    assert column(found, "internode_length") == approx(np.diff(HEIGHTS), rel=0.03)
    assert not {id for trait, id in found if trait == "leaf_area"} & {each.id for each in blades}


def test_a_compound_leaf_does_not_take_the_id_of_a_speck(table, trifoliate):
    instance = trifoliate[1].instance.copy()
    instance[np.flatnonzero(instance == instance.max())[:3]] += 1
    found = table(replace(trifoliate[1], instance=instance), leaf_instance="mixed")
    assert [id in instance for trait, id in found if trait == "leaf_area"] == [False] * 4


def test_a_users_own_ids_stay_leaves(table, trifoliate):
    found = table(trifoliate[1])
    assert (found["leaf_count", None].value, column(found, "leaflet_area")) == (12, [])


@pytest.mark.parametrize(("side", "leaves"), [("branch", 4), ("branch", 0), ("petiole", 1)])
@pytest.mark.parametrize("height", [70, 120], ids=["from its side", "from its tip"])
def test_the_main_stem_keeps_to_what_is_labelled_stem(table, side, leaves, height):
    plant, path = shoot(heights=[40, 118, 118], azimuths=[270, 0, 180]), arc(UP * height, 90, 70, 250)
    plant.add(side, tube(path, 5, GREEN))
    for rank in range(leaves):
        plant.add("leaf", blade(path[-1 - rank * len(path) // 6], heading(180 * rank, 10), 50, 24, GREEN))
    classes = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True), OrganClass(side, 2)
    found = table(Scanner().scan(plant, classes, np.random.default_rng(0), 20_000))
    assert column(found, "stem_length") == approx([120], rel=0.1)
    assert column(found, "branch_length") == approx([250] * (side == "branch"), rel=0.08)


def test_simple_leaves_are_not_gathered(table, herb_scan, herb_table):
    assert table(herb_scan, leaf_instance="mixed") == herb_table


def test_a_tall_grass_is_no_compound_leaf(scan, table):
    plant = Plant()
    plant.add("stem", stem(2400, 25, GREEN))
    for rank in range(1, 14):
        base = 12 * heading(180 * rank, 0)[0] + UP * 180 * rank
        plant.add("leaf", blade(base, heading(180 * rank, 55), 600, 80, GREEN, droop=60))
    found = table(scan(plant, 3_000), leaf_instance="mixed")
    assert found["leaf_count", None].value == 13
    assert found["stem_length", None].value == approx(2400, rel=0.03)


def test_a_fruit_has_a_node_but_makes_none_for_leaves(scan, table):
    plant, stalk = shoot(), arc(UP * 97, 220, 20, 45)
    plant.add("stem", tube(stalk, 2, GREEN))
    plant.add("fruit", berry(stalk[-1], heading(220, 20), 16, 14, GREEN))
    found = table(scan(plant, 30_000))
    assert column(found, "insertion_height", "fruit") == approx([98], abs=2)
    assert column(found, "internode_length", "fruit") == approx([23], abs=2)
    assert column(found, "internode_length", "leaf") == approx(np.diff(HEIGHTS), rel=0.03)
    assert column(found, "branch_count") == [0]


def test_the_diameter_is_taken_clear_of_the_nodes(scan, table):
    cloud = scan(shoot(heights=[18, 20, 22, 70]), 30_000)
    assert table(cloud)["stem_diameter", None].value == approx(5, rel=0.04)
    assert table(cloud)["stem_diameter", None].flag == ""


def test_from_above_leaves_spring_from_the_foot(table, herb_scan):
    found = table(herb_scan[herb_scan.segment == 2])
    assert sorted(column(found, "leaf_rank")) == [1, 2, 3, 4, 5]
    assert column(found, "internode_length") == column(found, "petiole_length") == []


@pytest.mark.parametrize("seed", range(40))
def test_any_points_give_a_tree_with_each_part_once(seed):
    rng = np.random.default_rng(seed)
    walks = [rng.normal(size=(rng.integers(4, 300), 3)).cumsum(axis=0) * rng.choice([0, 1, 1], 3) for _ in range(12)]
    stalks = np.unique(np.vstack(walks[: rng.integers(1, 5)]), axis=0)
    parts = [Part(rng.choice(["leaf"] * 6 + ["fruit"]), id, walks[4 + id]) for id in range(rng.integers(9))]
    graph = build_graph(rng.permutation(stalks), stalks[0], parts, gather=True)
    assert sorted(part.id for each in graph.laterals for part in each.parts) == list(range(len(parts)))
    assert len({(each.kind, each.id) for each in graph.laterals}) == len(graph.laterals)
    for axis in graph.axes:
        assert np.isfinite(axis.curve.points).all() and len(axis.radii) == len(axis.is_seen) == len(axis.curve.points)
        assert all(each.parent is axis and np.isfinite(each.position).all() for each in axis.borne)


def test_a_straight_line_of_points_is_a_stem(table):
    coord = np.outer(np.arange(200.0), UP)
    cloud = Cloud(coord, segment=np.zeros(200, int), classes=[OrganClass("stem", 0)], unit="mm", up="+z")
    assert table(cloud)["stem_length", None].value == approx(199, rel=0.01)


def test_a_last_petiole_that_stands_in_line_with_a_short_stem_is_not_taken_for_stem(scan, table):
    plant = shoot(heights=[40, 47, 54, 61])
    stalks, blades = Leaf(0, 8, 40, 22, GREEN, stalk=60, stalk_diameter=4.5, disorder=0).build(
        Node(UP * 63, UP, 0.1), np.random.default_rng(0)
    )
    plant.add("stem", *stalks)
    plant.add("leaf", *blades)
    assert 60 < table(scan(plant, 30_000))["stem_length", None].value < 80  # with that petiole, it would be 123
