"""Cover, leaf area index and leaf angles of rows whose leaves are rectangles."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import plantcept
from plantcept.measuring.correcting import Corrector
from plantcept.plots.ground_area import ground_area

LEAF_AREA, INCLINATION = 222 * np.hypot(1, 0.45) * 40, np.degrees(np.arctan(0.45))


@pytest.mark.parametrize("turn", [0, 0.4, 2])
def test_each_plant_has_its_share_of_the_ground_even_if_one_is_missing(turn):
    feet = np.delete(np.mgrid[:6, :3].reshape(2, -1).T * [0.2, 0.75], 7, axis=0)
    ground = ground_area(feet @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]], 5.0)
    assert (ground.rows, ground.plant_spacing, ground.row_spacing) == approx((3, 0.2, 0.75))
    assert ground.area == approx(18 * 0.2 * 0.75)


def test_without_neighbours_the_ground_is_as_wide_as_a_plant():
    assert ground_area(np.outer(range(5), [0.2, 0]), 0.6).area == approx(5 * 0.2 * 0.6)
    assert ground_area(np.zeros((1, 2)), 0.6).area == approx(0.36)


def test_plants_that_were_broadcast_have_the_ground_that_they_were_sown_on():
    assert ground_area(np.random.default_rng(0).uniform(0, 10, (400, 2)), 0.1).area == approx(100, rel=0.08)


@pytest.mark.parametrize("in_metres", [False, True])
def test_a_plot_of_known_leaves(rows, tmp_path, in_metres):
    cloud, *_ = rows(3, 4)
    cloud = replace(cloud, up="+z")
    grid = np.mgrid[-130:910:4, -350:1750:4].reshape(2, -1).T + 2.0
    # The leaves are straight, so their ends and the stems give what lies under them.
    is_covered = KDTree(np.mgrid[:4, :3].reshape(2, -1).T * [260, 700]).query(grid)[0] < 8
    for leaf in np.unique(cloud.instance[cloud.instance >= 0]):
        flat = cloud.coord[cloud.instance == leaf, :2]
        foot = np.array([leaf // 10 % 4 * 260, leaf // 40 * 700])
        way = np.linalg.eigh((flat - foot).T @ (flat - foot))[1][:, 1] @ [1, 1j]
        local = (grid - foot) @ [1, 1j] / way
        local *= np.sign(((flat - foot) @ [1, 1j] / way).real.mean())
        is_covered |= (local.real > 8) & (local.real < 230) & (np.abs(local.imag) < 20)
    if in_metres:
        coord = Rotation.from_euler("z", 30, degrees=True).apply(cloud.coord)[:, [1, 2, 0]] / 1000
        cloud = replace(cloud, coord=coord + np.array([665187, 240, 5648349]), unit="m", up="+y")
    plantcept.write(cloud, tmp_path / "in" / "bed.ply")
    (tmp_path / "in" / "scans.csv").write_text("scan,plant,genotype\nbed,bed,007\n")
    results = plantcept.measure(tmp_path / "in", plot=True, out=tmp_path / "out")

    with (tmp_path / "out" / "by_plot.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert [row[name] for name in ("scan", "genotype", "plant_count", "row_count")] == ["bed", "007", "12", "3"]
    assert float(row["ground_area_m2"]) == approx(12 * 0.26 * 0.7, rel=0.02)
    assert float(row["cover"]) == approx(is_covered.mean(), rel=0.05)
    assert float(row["leaf_area_index"]) == approx(4 * LEAF_AREA / (260 * 700), rel=0.05)
    assert float(row["mean_leaf_inclination_deg"]) == approx(INCLINATION, abs=1)
    assert float(row["leaf_share_20_30_deg"]) > 0.9
    assert [each["genotype"] for each in results.by_plant] == ["007"] * 12
    assert plantcept.measure(tmp_path / "in", plot=True, out=tmp_path / "out") == results  # from what was kept
    assert "leaf angle distribution" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_plot_has_the_leaf_area_of_its_plants_once_they_are_corrected(rows, tmp_path, monkeypatch):
    plantcept.write(replace(rows(3, 4)[0], up="+z"), tmp_path / "bed.ply")
    follow = Corrector.follow

    def halving(corrector, plants):
        for dates in plants.values():
            for scan, each in dates.items():
                dates[scan] = replace(each, foliage=replace(each.foliage, areas=each.foliage.areas / 2))
        return follow(corrector, plants)

    monkeypatch.setattr(Corrector, "follow", halving)
    (plot,) = plantcept.measure(tmp_path / "bed.ply", plot=True, out=tmp_path / "out").by_plot
    assert plot["leaf_area_index"] == approx(2 * LEAF_AREA / (260 * 700), rel=0.05)
