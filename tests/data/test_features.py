from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import Cloud
from plantcept.data.features import CHANNELS
from plantcept.data.point_features import point_features
from plantcept.data.tensor_view import TensorView
from plantcept.data.view import View
from plantcept.training.augment import augmented, organ_bases, with_rotated_organs


def with_normals(cloud):
    normal = cloud.coord * [1, 0, 1] * (cloud.segment == 2)[:, None] + [0, 1, 0] * (cloud.segment == 3)[:, None]
    return replace(cloud, normal=normal)


@pytest.mark.parametrize("seed", range(3))
def test_normals_stay_upright_on_a_plane_that_is_turned_and_stretched(seed):
    rng = np.random.default_rng(seed)
    rotation = Rotation.random(random_state=seed).as_matrix()
    view = View.of(Cloud(np.c_[rng.random((300, 2)), np.zeros(300)], normal=np.tile([0, 0, 1.0], (300, 1))), 11)
    turned = view.turned(rotation * [1, 2, 3] @ rotation)
    assert np.allclose((turned.cloud.coord * turned.cloud.normal).sum(axis=1), 0)
    features = point_features(view.turned(rotation).cloud, view.neighbour, ["normal", "shape"])
    assert np.allclose(features[:, :6], features[:, 10:16], atol=0.02)


def test_an_absent_input_is_all_zero_and_is_sometimes_withheld_in_training(seedling):
    view = View.of(replace(with_normals(seedling(0)), age=12, color=np.full((700, 3), 0.5)), 11)
    for name in ("color", "normal", "age"):
        assert not point_features(seedling(0), view.neighbour, [name]).any()
        assert (point_features(view.cloud, view.neighbour, [name])[:, -1] == 1).all()
        kept = [
            getattr(augmented(TensorView.of(view), np.eye(3), np.random.default_rng(seed)), name) for seed in range(60)
        ]
        assert 2 < sum(each is None for each in kept) < 20
    assert point_features(view.cloud, view.neighbour, list(CHANNELS)).shape == (700, sum(CHANNELS.values()))


def test_normals_and_age_are_used_when_the_scans_have_them(seedling, quick, tmp_path):
    for day in (3, 9):
        plantcept.write(with_normals(seedling(day)), tmp_path / "in" / f"a_D0{day}.ply")
    run = quick(tmp_path / "in", labels=None, sown="D00")
    assert run.plan.inputs == ["position", "distance", "shape", "normal", "age"]

    def beliefs(cloud):
        return plantcept.Segmenter.load(run)(replace(cloud, up="+y")).cloud.fields["class_3_leaf"]

    bare = seedling(5)
    outputs = [beliefs(cloud) for cloud in (bare, with_normals(bare), replace(bare, age=4), replace(bare, age=40))]
    assert np.isfinite(outputs).all() and len(np.unique(outputs, axis=0)) == 4
    (path,) = plantcept.segment(tmp_path / "in" / "a_D09.ply", weights=run, up="+y", sown="D05", out=tmp_path / "out")
    expected = beliefs(replace(with_normals(seedling(9)), age=4))
    assert np.allclose(plantcept.read(path).fields["class_3_leaf"], expected, atol=1e-5)


def test_colour_that_shows_the_labels_never_reaches_a_network(seedling, quick, tmp_path):
    cloud = seedling(0)
    plantcept.write(replace(cloud, color=np.eye(3)[cloud.instance % 3]), tmp_path / "a.ply")
    assert "color" not in quick(tmp_path / "a.ply", labels=None).plan.inputs


def test_an_organ_swings_about_its_base_and_finds_its_new_neighbours(seedling):
    cloud = seedling(0)
    view = TensorView.of(View.of(cloud, 11), cloud.classes)
    bases = organ_bases(view)
    swung = with_rotated_organs(view, bases, np.random.default_rng(0))
    before, after, organ = view.coord.numpy(), swung.coord.numpy(), view.instance.numpy() + 1
    after = after * before[0, 0] / after[0, 0]  # the stem only changes its unit
    is_still = np.isnan(bases[organ, 0])  # the stem, and leaves that do not touch it
    assert np.allclose(after[is_still], before[is_still]) and is_still[organ == 0].all() and not is_still.all()
    for number in np.unique(organ[~is_still]):
        base = bases[number]
        old, new = before[organ == number] - base, after[organ == number] - base
        growth = np.linalg.norm(new) / np.linalg.norm(old)
        assert np.allclose(new @ new.T, growth**2 * old @ old.T) and not np.allclose(new, growth * old)
    assert np.array_equal(swung.neighbour, KDTree(after).query(after, 12)[1][:, 1:])
