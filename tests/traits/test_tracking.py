from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from tracking import count_kept, read_series, score

from plantcept import Cloud, OrganClass
from plantcept.traits import Specimen
from plantcept.traits.tracking.numbering import track_ids
from plantcept.traits.tracking.shoot import describe_shoot
from plantcept.traits.tracking.tracks import follow

CLASSES = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True), OrganClass("fruit", 2, counted=True)


def plant_on(day, rng, without=(), stem=True, fruit=False):
    """Leaf k appears on day 3k - 6, about a golden angle round from the last, and grows and droops for ten days."""
    parts, height = [], 15.0
    for leaf in range(int(day // 3) + 3):
        maturity = min((day + 6 - 3 * leaf) / 10, 1)
        final, slimness, roll, aside = np.random.default_rng(leaf).normal([35, 5, 0, 0], [5, 0.5, 12, 15])
        length, height = final * (0.25 + 0.75 * maturity), height + 8 * maturity * stem
        reach, angle = np.sqrt(rng.random(150)), rng.uniform(0, 2 * np.pi, 150)
        flat = np.c_[2 + length / 2 * (1 + reach * np.cos(angle)), length / slimness * reach * np.sin(angle), 0 * reach]
        angles = roll, -60 + 45 * maturity + rng.normal(0, 4), 137.5 * leaf + aside
        pose = Rotation.from_euler("xyz", angles, degrees=True)
        if leaf not in without:
            parts.append((pose.apply(flat) + np.array([0, 0, height]), 1, leaf))
    if stem:
        angle = rng.uniform(0, 2 * np.pi, 300)
        parts.append((np.c_[np.cos(angle), np.sin(angle), rng.uniform(0, height, 300)], 0, -1))
    for number in range(2 * fruit):
        ball = Rotation.random(100, rng).apply([2 + day / 4, 0, 0])
        parts.append((ball + np.array([8 - 16 * number, 0, 10 + 10 * number]), 2, number))
    coord = np.concatenate([points for points, _, _ in parts])
    segment, instance = (np.concatenate([np.full(len(part[0]), part[n]) for part in parts]) for n in (1, 2))
    coord += rng.normal(0, 0.05, coord.shape)
    return Cloud(coord, segment=segment, instance=instance, classes=CLASSES, unit="mm", up="+z")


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
def test_leaves_keep_their_tracks_over_uneven_dates_in_any_pose(seed, stem):
    rng = np.random.default_rng(seed)
    counts = count_kept(tracks_of([moved(plant_on(day, rng, stem=stem), rng) for day in (0, 1, 3, 4, 6, 8, 9)]))
    assert counts["kept"] == counts["leaves"] == 27


def test_a_dropped_leaf_keeps_its_number_to_itself_and_a_hidden_one_returns():
    rng = np.random.default_rng(0)
    missing = {4: (), 6: (2,), 8: (), 10: (0,), 12: (0,)}
    tracks = tracks_of([plant_on(day, rng, without) for day, without in missing.items()])
    assert [len(own) for own in tracks] == [4, 4, 5, 5, 6]
    assert is_one_to_one(tracks)


def test_fruit_have_tracks_of_their_own():
    rng = np.random.default_rng(0)
    last = tracks_of([plant_on(day, rng, fruit=day > 2) for day in (2, 4, 6)])[-1]
    assert last == {("leaf", leaf): leaf + 1 for leaf in range(5)} | {("fruit", 0): 1, ("fruit", 1): 2}


def test_a_scan_in_another_unit_does_not_break_the_series():
    rng = np.random.default_rng(0)
    clouds = [plant_on(day, rng) for day in (2, 4, 6, 8)]
    clouds[2] = replace(clouds[2], coord=clouds[2].coord / 1000 + [665187, 5648349, 240], unit="m")
    assert is_one_to_one(tracks_of(clouds))


def test_scans_without_organs_are_passed_over():
    rng = np.random.default_rng(0)
    bare = plant_on(3, rng, without=range(9))
    tracks = tracks_of([bare, plant_on(3, rng), bare, plant_on(4, rng)])
    assert tracks[0] == tracks[2] == {}
    assert tracks[1] == tracks[3] != {}
    assert tracks_of([bare]) == [{}]


@pytest.mark.filterwarnings("error")
def test_a_leaf_that_is_only_a_line_has_a_track():
    line = np.linspace(1, 20, 30)[:, None] * [1.0, 2.0, 3.0]
    cloud = Cloud(line, segment=np.ones(30, int), instance=np.zeros(30, int), classes=CLASSES, up="+z")
    assert tracks_of([cloud, cloud]) == [{("leaf", 0): 1}] * 2


@pytest.mark.parametrize("crop", ["maize", "tomato2"])
def test_real_series(real_data, crop):
    scores = score(read_series(real_data / "series" / crop), tilt=5).values()
    assert sum(each["kept"] for each in scores) >= 0.85 * sum(each["leaves"] for each in scores) > 0
