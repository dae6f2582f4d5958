from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from tracking import count_kept, read_series, score

from plantcept import Cloud, OrganClass, registry
from plantcept.traits import Specimen
from plantcept.traits.tracking.leaflets import regathered
from plantcept.traits.tracking.numbering import track_ids
from plantcept.traits.tracking.shoot import describe_shoot
from plantcept.traits.tracking.tracks import follow


def tracks_of(clouds, leaf_instance="leaf"):
    shoots = [describe_shoot(Specimen(cloud, leaf_instance)) for cloud in clouds]
    return track_ids(shoots, follow(shoots))


def moved(cloud, rng):
    turn = Rotation.from_euler("z", rng.uniform(0, 2 * np.pi))
    return replace(cloud, coord=turn.apply(cloud.coord) + rng.uniform(-500, 500, 3))


def is_one_to_one(tracks):
    pairs = {pair for own in tracks for pair in own.items()}
    return len(pairs) == len({organ for organ, _ in pairs}) == len({track for _, track in pairs})


@pytest.mark.parametrize("stem", [True, False], ids=["shoot", "rosette"])
@pytest.mark.parametrize("seed", range(3))
def test_leaves_keep_their_tracks_over_uneven_dates_in_any_pose(plant_on, seed, stem):
    rng = np.random.default_rng(seed)
    counts = count_kept(tracks_of([moved(plant_on(day, rng, stem=stem), rng) for day in (0, 1, 3, 4, 6, 8, 9)]))
    assert counts["kept"] == counts["leaves"] == 27


def test_a_dropped_leaf_keeps_its_number_to_itself_and_a_hidden_one_returns(plant_on):
    rng = np.random.default_rng(0)
    missing = {4: (), 6: (2,), 8: (), 10: (0,), 12: (0,)}
    tracks = tracks_of([plant_on(day, rng, without) for day, without in missing.items()])
    assert [len(own) for own in tracks] == [4, 4, 5, 5, 6]
    assert is_one_to_one(tracks)


def test_a_leaf_that_is_knocked_aside_keeps_its_track(plant_on):
    rng = np.random.default_rng(0)
    clouds = [plant_on(day, rng) for day in (4, 6, 8)]
    is_knocked = (clouds[1].instance == 1)[:, None]
    knocked = Rotation.from_euler("z", 60, degrees=True).apply(clouds[1].coord)
    clouds[1] = replace(clouds[1], coord=np.where(is_knocked, knocked, clouds[1].coord))
    assert is_one_to_one(tracks_of(clouds))


@pytest.mark.parametrize("crop", ["maize", "sesame"])
def test_a_simulated_plant_that_gains_a_node_or_more_between_scans(crop):
    dataset, rng = registry.load("datasets", f"{crop}-sim")(points=6000), np.random.default_rng(0)
    tracks = tracks_of([moved(cloud, rng) for cloud in dataset.series(dataset.scans()[-1], [0.1, 0.3, 0.42, 0.54])])
    assert all(len(later) > len(earlier) for earlier, later in pairwise(tracks))
    assert is_one_to_one([{key: track for key, track in own.items() if key[0] == "leaf"} for own in tracks])


def test_one_scans_false_compound_leaf_leaves_no_pair_in_a_plant_with_simple_leaves(plant_on):
    rng, apart = np.random.default_rng(0), [(id,) for id in range(5)]
    gathered = {3: apart, 4: apart, 5: apart, 6: apart, 7: [(0,), (1,), (2, 3, 4)]}
    shoots = [describe_shoot(Specimen(plant_on(day, rng), "mixed", leaves=own)) for day, own in gathered.items()]
    assert {scan: sorted(own) for scan, own in regathered(shoots, follow(shoots)).items()} == {4: apart}


def test_fruit_have_tracks_of_their_own(plant_on):
    rng = np.random.default_rng(0)
    last = tracks_of([plant_on(day, rng, fruit=day > 2) for day in (2, 4, 6)])[-1]
    assert last == {("leaf", leaf): leaf + 1 for leaf in range(5)} | {("fruit", 0): 1, ("fruit", 1): 2}


def test_a_scan_in_another_unit_does_not_break_the_series(plant_on):
    rng = np.random.default_rng(0)
    clouds = [plant_on(day, rng) for day in (2, 4, 6, 8)]
    clouds[2] = replace(clouds[2], coord=clouds[2].coord / 1000 + [665187, 5648349, 240], unit="m")
    assert is_one_to_one(tracks_of(clouds))


def test_scans_without_organs_are_passed_over(plant_on):
    rng = np.random.default_rng(0)
    bare = plant_on(3, rng, without=range(9))
    tracks = tracks_of([bare, plant_on(3, rng), bare, plant_on(4, rng)])
    assert tracks[0] == tracks[2] == {}
    assert tracks[1] == tracks[3] != {}
    assert tracks_of([bare]) == [{}]


@pytest.mark.filterwarnings("error")
def test_a_leaf_that_is_only_a_line_has_a_track():
    classes = (OrganClass("leaf", 1, counted=True),)
    line = np.linspace(1, 20, 30)[:, None] * [1.0, 2.0, 3.0]
    cloud = Cloud(line, segment=np.ones(30, int), instance=np.zeros(30, int), classes=classes, up="+z")
    assert tracks_of([cloud, cloud]) == [{("leaf", 0): 1}] * 2


@pytest.mark.parametrize("crop", ["maize", "tomato2"])
def test_real_series(real_data, crop):
    scores = score(read_series(real_data / "series" / crop), tilt=5).values()
    assert sum(each["kept"] for each in scores) >= 0.85 * sum(each["leaves"] for each in scores) > 0
