import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh

import plantcept
from plantcept import Cloud, OrganClass
from plantcept.cloud import Mesh
from plantcept.data.valid_points import as_surface, valid_points
from plantcept.experiment.description import describe
from plantcept.labels.plots import PLANT_FIELD
from plantcept.shapes.edges import Sampling
from plantcept.shapes.outline import region_area
from plantcept.traits import measure_plant

CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [-3, 0, 0]], float)
CLASSES = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))


def mesh(coord, triangles, **fields):
    return Cloud(coord, mesh=Mesh(np.array(triangles), len(triangles)), **fields)


def sheet(grid):
    rows = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    a, b, c, d = (each.ravel() for each in (rows[:-1, :-1], rows[1:, :-1], rows[1:, 1:], rows[:-1, 1:]))
    return trimesh.Trimesh(grid.reshape(-1, 3), np.vstack([np.c_[a, b, c], np.c_[a, c, d]]), process=False)


def seedling(seed):
    """A stem and five arched leaves, in mm, as a mesh of under 500 vertices; and the leaves' areas."""
    rng = np.random.default_rng(seed)
    height, turn = np.meshgrid(np.linspace(0, 200, 16), np.linspace(0, 2 * np.pi, 9), indexing="ij")
    parts = [sheet(np.dstack([3 * np.cos(turn), 3 * np.sin(turn), height]))]
    along, across = np.meshgrid(np.linspace(0, 1, 14), np.linspace(-1, 1, 5), indexing="ij")
    for rank in range(5):
        length, width = rng.uniform(90, 130), rng.uniform(16, 26)
        side = across * width * (0.04 + np.sin(np.pi * along) ** 2) ** 0.6
        rise = 60 + 34 * rank + length * along * (0.7 - 0.5 * along) + 0.2 * np.abs(side)
        leaf = sheet(np.dstack([3 + length * along, side, rise]))
        parts.append(leaf.apply_transform(trimesh.transformations.rotation_matrix(2.4 * rank, [0, 0, 1])))
    whole, organ = trimesh.util.concatenate(parts), np.repeat(np.arange(6), [len(part.vertices) for part in parts])
    labels = {"segment": np.sign(organ), "instance": organ - 1, "classes": CLASSES, "unit": "mm", "up": "+z"}
    return mesh(whole.vertices, whole.faces, **labels), [part.area for part in parts[1:]]


def measured(path, out, **options):
    plantcept.measure(path, out=out, **options)
    with (out / "traits.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return lambda trait: sorted(float(row["value"]) for row in rows if row["trait"] == trait)


def test_points_cover_the_faces_by_area_and_repeat():
    cloud = mesh(CORNERS, [[0, 1, 2], [0, 2, 3]], color=CORNERS.clip(0))
    surface = as_surface(cloud)
    assert np.mean(surface.coord[:, 0] < 0) == pytest.approx(0.75, abs=1e-3) and surface.mesh is None
    right = surface[surface.coord[:, 0] > 0]
    np.testing.assert_allclose(right.coord.mean(axis=0), [1 / 3, 1 / 3, 0], atol=0.01)
    np.testing.assert_allclose(right.color, right.coord, atol=1e-6)
    np.testing.assert_allclose(as_surface(replace(cloud, coord=1000 * CORNERS + 5)).coord, 1000 * surface.coord + 5)


def test_backs_flat_faces_nan_and_loose_vertices_add_nothing():
    plain = as_surface(mesh(CORNERS, [[0, 1, 2], [0, 2, 3]]))
    coord = np.vstack([CORNERS, CORNERS[:3], [np.nan, 0, 0], [0, 0, 1]])
    odd = mesh(coord, [[0, 1, 2], [0, 2, 3], [6, 5, 4], [2, 1, 0], [0, 1, 3], [1, 1, 2], [0, 1, 7]])
    np.testing.assert_array_equal(as_surface(odd).coord, plain.coord)
    assert valid_points(odd)[0].tolist() == [0, 1, 2, 3, 4, 5, 6]


def test_points_stay_if_most_have_no_face_or_faces_were_lost(caplog):
    points = np.random.default_rng(0).random((100, 3))
    np.testing.assert_array_equal(as_surface(mesh(points, [[0, 1, 2]])).coord[-97:], points[3:])
    short = Cloud(CORNERS, mesh=Mesh(np.array([[0, 1, 2]]), 1, missing=1))
    np.testing.assert_array_equal(as_surface(short).coord[-1], CORNERS[3])
    assert "1 of its 2 faces is missing or damaged" in describe(short).suspect


def test_two_corners_that_agree_label_their_face_and_else_the_nearest_does():
    surface = as_surface(mesh(CORNERS, [[0, 1, 2], [0, 2, 3]], segment=[1, 0, 1, 1], instance=[4, -1, 4, 4]))
    assert set(surface.segment) == {1} and set(surface.instance) == {4}
    surface = as_surface(mesh(CORNERS[:3], [[0, 1, 2]], segment=[0, 1, 2]))
    np.testing.assert_allclose(np.bincount(surface.segment) / len(surface), 1 / 3, atol=0.01)
    assert set(surface.segment[surface.coord[:, 0] > 0.5]) == {1}


def test_a_subset_keeps_the_faces_whose_corners_it_keeps():
    some = mesh(CORNERS, [[0, 1, 2], [0, 2, 3]])[np.array([3, 2, 0])]
    assert (some.mesh.triangles.tolist(), some.mesh.faces) == ([[2, 1, 0]], 1)


def test_labels_on_vertices_give_the_areas_of_the_faces():
    cloud, areas = seedling(0)
    found = [each.value for each in measure_plant(cloud).measurements if each.trait == "leaf_area"]
    np.testing.assert_allclose(found, areas, rtol=0.02)


@pytest.mark.parametrize("floor", [0, 2000])
def test_the_shipped_model_measures_a_coarse_mesh(tmp_path, floor):
    cloud, areas = seedling(1)
    whole = trimesh.Trimesh(cloud.coord, cloud.mesh.triangles, process=False)
    if floor:
        whole += sheet(floor / 2 * np.dstack([*np.meshgrid([-1, 1], [-1, 1]), np.zeros((2, 2))]))
    whole.export(tmp_path / "plant.obj")
    values = measured(tmp_path / "plant.obj", tmp_path / "out", unit="mm", up="+z")
    assert len(whole.vertices) < 500 and values("leaf_count") == [5]
    np.testing.assert_allclose(values("leaf_area"), sorted(areas), rtol=0.05)
    assert "faces    " + str(len(whole.faces)) in str(plantcept.inspect(tmp_path / "plant.obj"))


@pytest.mark.parametrize("command", [plantcept.segment, plantcept.clean])
def test_the_vertices_that_a_command_wrote_are_still_a_surface(tmp_path, command):
    cloud, areas = seedling(1)
    trimesh.Trimesh(cloud.coord, cloud.mesh.triangles, process=False).export(tmp_path / "plant.obj")
    (copy,) = command(tmp_path / "plant.obj", out=tmp_path / "copies", unit="mm", up="+z")
    np.testing.assert_allclose(plantcept.read(copy).coord, cloud.coord, atol=1e-6)
    assert b"element face" not in copy.read_bytes()
    np.testing.assert_allclose(measured(copy, tmp_path / "out")("leaf_area"), sorted(areas), rtol=0.05)


def test_a_mesh_of_several_plants_is_split_on_its_surface(tmp_path):
    cloud, _ = seedling(1)
    plants = [
        trimesh.Trimesh(np.add(cloud.coord, [400 * at, 0, 0]), cloud.mesh.triangles, process=False) for at in range(3)
    ]
    trimesh.util.concatenate(plants).export(tmp_path / "row.obj")
    (copy,) = plantcept.segment(tmp_path / "row.obj", out=tmp_path / "copies", unit="mm", up="+z", plot=True)
    found = plantcept.read(copy)
    ids, is_leaf = found.fields[PLANT_FIELD].reshape(3, -1), np.tile(cloud.segment == 1, 3)
    assert len(set(np.median(ids, axis=1))) == 3 and np.mean(found.segment[is_leaf] == 1) > 0.9


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("obj-textured/plant.obj", {"unit": "m", "up": "+y"}),
        ("glb-mesh/plant.glb", {}),
        ("stl-mesh/plant.stl", {"unit": "mm", "up": "+z"}),
    ],
)
def test_the_cases_give_their_right_values(real_data, tmp_path, name, options):
    path = real_data.parent / "cases" / name
    right = json.loads(path.with_name("expected.json").read_text())["right"]
    right, values = right.get(path.name, right), measured(path, tmp_path, **options)
    np.testing.assert_allclose(values("leaf_area"), sorted(right["leaf_areas_mm2"]), rtol=0.02)
    assert values("plant_height") == pytest.approx([right["height_mm"]], rel=0.01)
    if "leaf_rgb" in right:
        colors = np.unique(np.rint(plantcept.read(path).color * 255), axis=0)
        assert colors.tolist() == [right["leaf_rgb"], right["stem_rgb"]]


def test_a_sliver_narrower_than_its_noise_has_an_area_above_zero():
    points = np.random.default_rng(0).random((12, 2)) * [8, 0.02]
    assert 0 < region_area(points, np.full(12, 1.0), Sampling(noise=0.04))[0] < 8 * 0.02
