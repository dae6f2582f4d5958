from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree

from plantcept import OrganClass, PlantceptError
from plantcept.simulate import Plant, Scanner, Shoot, Surface, berry, blade, heading
from plantcept.simulate.anyplant import adult_habits
from plantcept.simulate.anyplant.adults import MOST_BLADES, Adult
from plantcept.simulate.anyplant.branching import Architecture
from plantcept.simulate.anyplant.colors import painted
from plantcept.simulate.anyplant.flower_kinds import Flower
from plantcept.simulate.anyplant.foliage import BUD, Foliage
from plantcept.simulate.anyplant.fruit_kinds import Berry, Boll, Pod
from plantcept.simulate.anyplant.grasses import grass
from plantcept.simulate.anyplant.inflorescences import Raceme, Truss
from plantcept.simulate.anyplant.random_draws import GREEN
from plantcept.simulate.anyplant.species import CLASS_NAMES, HABITS, SOYBEAN_AND_COTTON, any_habit, any_species
from plantcept.simulate.fruits import pod
from plantcept.simulate.lyrate import lyrate_blade
from plantcept.simulate.palmate import palmate_blade

ORIGIN, LEVEL, RED = np.zeros(3), heading(0, 0), np.array([0.8, 0.1, 0.1])
FLOWER = Flower(10, RED, RED)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@cache
def grown(habit):
    return any_species(np.random.default_rng(0), habit)


def organs(plant, class_name):
    return [organ for organ in plant.organs if organ.class_name == class_name]


def vertices(some_organs):
    return Plant(some_organs).mesh.vertices


@pytest.mark.parametrize("habit", HABITS)
def test_every_habit_gives_a_sound_plant(habit):
    plant = grown(habit)
    mesh = plant.mesh
    assert {organ.class_name for organ in plant.organs} <= set(CLASS_NAMES)
    assert [organ.id for organ in plant.organs] == list(range(len(plant.organs)))
    assert np.isfinite(mesh.vertices).all() and 0 <= mesh.color.min() <= mesh.color.max() <= 1
    assert 3 < plant.height < 3600 and len(mesh.faces) < 300_000
    assert all(leaf.traits["area"] > 0 for leaf in organs(plant, "leaf"))
    assert bool(organs(plant, "leaf")) != habit.startswith("leafless")


def test_a_plant_depends_only_on_its_seed():
    first, again, other = (any_species(np.random.default_rng(seed), "climber").mesh for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.vertices, again.vertices)
    np.testing.assert_array_equal(first.color, again.color)
    assert first.area() != other.area()


def test_habits_are_drawn_by_their_shares_from_those_that_are_left(rng):
    counts = Counter(any_habit(rng, without=SOYBEAN_AND_COTTON) for _ in range(2000))
    assert set(counts) == set(HABITS) - set(SOYBEAN_AND_COTTON)
    left = 1 - sum(HABITS[name].share for name in SOYBEAN_AND_COTTON)
    assert counts["grass"] / 2000 == pytest.approx(HABITS["grass"].share / left, abs=0.03)
    assert not organs(any_species(rng, without=set(HABITS) - {"leafless soybean"}), "leaf")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"habit": "turnip"}, "turnip"), ({"without": ["soya"]}, "soya"), ({"without": HABITS}, "every habit")],
)
def test_a_wrong_choice_of_habits_is_refused(options, message, rng):
    with pytest.raises(PlantceptError, match=message):
        any_species(rng, **options)


def test_no_other_bush_passes_for_soybean_or_cotton(rng):
    bushes = [adult_habits._flowering(adult_habits._any_bush(rng), rng) for _ in range(400)]
    assert {bush.foliage.pairs for bush in bushes} == {0, 2, 3, 4, 5}
    assert {bush.foliage.shape for bush in bushes if isinstance(bush.inflorescence.fruit, Boll)} == {blade}


def test_a_scan_of_maize_has_one_tassel_on_top_and_ears_half_way_up(rng):
    classes = [OrganClass(name, number, counted=name != "stem") for number, name in enumerate(CLASS_NAMES)]
    plant = grown("maize")
    cloud = Scanner().scan(plant, classes, rng, 4000)
    tassel, ears = (cloud[cloud.segment == CLASS_NAMES.index(name)] for name in ("flower", "fruit"))
    assert len(set(tassel.instance)) == 1 and tassel.coord[:, 2].min() > 0.65 * plant.height
    assert len(set(ears.instance)) == len(organs(plant, "fruit"))
    assert 0.2 < ears.coord[:, 2].mean() / plant.height < 0.7


def test_the_core_of_a_whorl_is_taken_from_its_leaves():
    whole, split = (grass(np.random.default_rng(0), core_class=name) for name in (None, BUD))
    core = Plant(organs(split, BUD)).mesh.area()
    assert core > 0 and len(organs(split, "leaf")) == len(organs(whole, "leaf"))
    areas = [sum(leaf.traits["area"] for leaf in organs(plant, "leaf")) for plant in (whole, split)]
    assert areas[0] == pytest.approx(areas[1] + core)


def test_a_bush_stops_at_its_limit_of_blades(rng):
    stems = Architecture(20, 50, 12, branching=1, orders=2, most_nodes=500)
    plant = Adult(stems, Foliage.trifoliate(rng), 60, expanding=0.1, lost=0).grow(rng)
    assert 0.9 * MOST_BLADES < len(organs(plant, "leaf")) <= MOST_BLADES


@pytest.mark.parametrize("lobes", [3, 5, 7])
def test_a_palmate_blade_has_its_lobes_and_size(lobes):
    part = palmate_blade(ORIGIN, LEVEL, 80, 100, GREEN, lobes=lobes, lobe_depth=0.5)
    x, y, z = part.mesh.vertices.T
    assert (x.max(), np.ptp(y), np.ptp(z)) == pytest.approx((80, 100, 0))
    margin = slice(-len(x) // 5, None)
    radius = np.hypot(x, y)[margin]
    assert np.count_nonzero((radius[1:-1] > radius[:-2]) & (radius[1:-1] > radius[2:])) == lobes
    shoelace = (x[margin][:-1] @ y[margin][1:] - y[margin][:-1] @ x[margin][1:]) / 2
    assert part.traits["area"] == pytest.approx(shoelace)
    assert part.mesh.area_vectors()[:, 2].min() >= 0


def test_a_lyrate_blade_has_small_lobes_below_a_large_one(rng):
    part = lyrate_blade(ORIGIN, LEVEL, 100, 50, GREEN, rng=rng, lobes=2, lobed=0.4)
    assert part.mesh.vertices[:, 0].max() == pytest.approx(100)
    assert 1.05 < part.traits["area"] / (np.pi * 30 * 25) < 1.5
    assert (part.traits["inclination"], part.traits["length"]) == pytest.approx((0, 100))


def test_a_pod_is_as_long_and_as_flat_as_asked():
    length, width, depth = np.ptp(pod(ORIGIN, LEVEL, 50, 8, GREEN, flat=3, seeds=3).mesh.vertices, axis=0)
    assert length == pytest.approx(50, abs=0.2)
    assert depth / width == pytest.approx(3, rel=0.1)


def test_ribs_furrow_a_berry():
    smooth, ribbed = (berry(ORIGIN, LEVEL, 40, 40, RED, ribs=ribs).traits["volume"] for ribs in (0, 5))
    assert 0.85 < ribbed / smooth < 0.95


def test_a_shoot_spreads_as_asked(rng):
    x, y, z = Shoot([0, 100], [4, 4], GREEN, rng, wander=0, azimuth=90, spread=(1, 1)).node(100).position
    assert (x, y, z) == pytest.approx((0, 100 / 2**0.5, 100 / 2**0.5))


def test_a_ripe_boll_opens_white(rng):
    boll = Boll.random(rng, 50)
    closed, opened = (boll.parts(ORIGIN, LEVEL, maturity, rng)[0].mesh.color for maturity in (0.6, 1))
    assert closed.max() < 0.5 and opened.min() > 0.65


def test_a_raceme_has_its_flowers_above_its_siliques(rng):
    plant = Plant()
    Raceme(FLOWER, Pod.silique(rng, 15), 6, 0.4, 30).add(plant, ORIGIN, 0, 90, 0.9, rng)
    fruit, flowers = ([vertices([organ])[0, 2] for organ in organs(plant, name)] for name in ("fruit", "flower"))
    assert len(fruit) >= 18 and len(flowers) >= 3
    assert np.median(flowers) > max(fruit)


def test_each_berry_of_a_truss_hangs_on_a_stalk(rng):
    plant = Plant()
    Truss(FLOWER, Berry(30, 1, RED, -80), 15, 2, 8).add(plant, np.array([0, 0, 400]), 0, 45, 1.2, rng)
    surface = Surface(Plant(organs(plant, "stem")).mesh, 0)
    stalks = KDTree(surface.coord(*surface.draw(5000, rng)))
    berries = [vertices([organ]) for organ in organs(plant, "fruit")]
    assert len(berries) >= 2
    assert all(stalks.query(each[0])[0] < 2 and each[:, 2].mean() < each[0, 2] for each in berries)


def test_species_differ_in_green_and_ripe_fruit_stays_red(rng):
    plant = Plant()
    plant.add("leaf", blade(ORIGIN, LEVEL, 50, 25, GREEN))
    plant.add("fruit", berry(ORIGIN, LEVEL, 20, 20, RED))
    leaves, fruit = np.array(
        [[organ.parts[0].mesh.color.mean(axis=0) for organ in painted(plant, rng).organs] for _ in range(50)]
    ).swapaxes(0, 1)
    assert leaves.std(axis=0).min() > 0.05 and np.mean(leaves.argmax(axis=1) == 1) > 0.4
    np.testing.assert_allclose(fruit / RED, 1, atol=0.13)
