from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import OrganClass, PlantceptError, Segmenter
from plantcept.graph.repair import repaired
from plantcept.graph.repair.features import PAIR_COLUMNS, Features
from plantcept.graph.repair.pieces import Pieces
from plantcept.inference.organs import can_repair, leaf_pieces, post_processed, with_repaired_leaves
from plantcept.metrics.overlaps import Overlaps
from plantcept.models.network import Network
from plantcept.simulate import Leaf, Leaflet, Plant, Scanner, Shoot, blade, heading, stem

GREEN = 0.2, 0.5, 0.2
CLASSES = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)
LEAVES = 8


def scanned(plant):
    return Scanner(views=(*Scanner.views, (45, -20), (225, -20))).scan(plant, CLASSES, np.random.default_rng(0), 12_000)


def coverage(cloud, found):
    return Overlaps.count(cloud.instance, found.cloud.instance).best_iou()


@pytest.fixture(scope="module")
def model():
    return Segmenter.load(device="cpu")


@pytest.fixture(scope="module")
def both(model):
    """Labels a scan without the repair, and with it."""
    plain = Segmenter(model.network, replace(model.plan, repair="off"), model.classes)

    def label(cloud):
        predicted = model.predict(cloud)
        return plain.label(cloud, predicted), model.label(cloud, predicted)

    return label


@pytest.fixture(scope="module")
def torn_maize():
    """Each blade lacks a tenth of its length, in the middle."""
    plant, bases = Plant(), [(0, 0, 200 + 150 * number) for number in range(LEAVES)]
    plant.add("stem", stem(1400, 22, GREEN))
    for number, base in enumerate(bases):
        plant.add("leaf", blade(base, heading(170 * number, 55), 650, 65, GREEN, droop=110, pointed=0.5, clasp=0.7))
    cloud = scanned(plant)
    along = np.linalg.norm(cloud.coord - np.array([bases[0], *bases])[np.maximum(cloud.instance, 0)], axis=1)
    return cloud[(cloud.instance < 0) | (np.abs(along - 330) > 32)]


@pytest.fixture(scope="module")
def predicted(model, torn_maize):
    return model.predict(torn_maize)


@pytest.fixture(scope="module")
def cut(model, predicted):
    own = predicted.outputs["probability"].argmax(axis=1)
    return leaf_pieces(predicted.view.cloud, own, predicted.outputs, model.plan, model.classes)


def rosette(leaflets, count=5):
    plant, rng = Plant(), np.random.default_rng(0)
    shoot = Shoot([0, 10, 22], [7, 7, 5], GREEN, rng)
    plant.add("stem", shoot.part)
    for number in range(count):
        leaf = Leaf(137.5 * number, 50, 60, 45, GREEN, {"droop": 25}, 85, 3.5, hang=10, leaflets=leaflets)
        stalks, blades = leaf.build(shoot.node(11 + 2 * number), rng)
        plant.add("stem", *stalks)
        for organ in [[each] for each in blades] if leaflets[-1].petiolule else [blades]:
            plant.add("leaf", *organ)
    return scanned(plant)


def test_blades_are_joined_across_their_gaps(both, torn_maize):
    before, after = both(torn_maize)
    assert len(before.scores) > LEAVES + 2
    assert len(after.scores) == LEAVES and coverage(torn_maize, after).min() > 0.85


def test_lobes_go_back_to_their_leaf(both):
    cloud = rosette([Leaflet(), Leaflet(0.9, 85, 0.35), Leaflet(0.9, -85, 0.35)])
    before, after = both(cloud)
    assert len(before.scores) > 8
    assert len(after.scores) == 5 and coverage(cloud, after).min() > 0.85


def test_leaflets_on_their_own_stalks_stay_apart(both):
    cloud = rosette([Leaflet(), Leaflet(0.7, 80, 0.7, 0.2), Leaflet(0.7, -80, 0.7, 0.2)], count=4)
    after = both(cloud)[1]
    assert len(after.scores) == 12 and coverage(cloud, after).min() > 0.8


def test_a_young_leaf_with_a_hundredth_of_the_points_survives(both):
    plant, rng = Plant(), np.random.default_rng(0)
    shoot = Shoot([0, 40, 90], [4, 4, 2.5], GREEN, rng)
    plant.add("stem", shoot.part)
    for number, size in enumerate((50, 60, 55, 35, 11)):
        leaf = Leaf(137.5 * number, 55, size, 0.7 * size, GREEN, {"droop": 25}, 0.6 * size, 1.8)
        stalks, blades = leaf.build(shoot.node(41 + 12 * number), rng)
        plant.add("stem", *stalks)
        plant.add("leaf", *blades)
    cloud = scanned(plant)
    assert np.mean(cloud.instance == cloud.instance.max()) < 0.012
    assert len((after := both(cloud)[1]).scores) == 5 and coverage(cloud, after).min() > 0.6


def test_a_sliver_goes_back_to_the_stem_and_is_not_trusted(model, torn_maize, predicted):
    x, _, height = (predicted.sample - [0, 0, 100]).T
    sliver = (np.abs(height) < 45) & (x > 0)
    linked = sliver[predicted.outputs["link"]]
    within, across = linked & sliver[:, None], linked ^ sliver[:, None]
    outputs = predicted.outputs | {
        "probability": np.where(sliver[:, None], np.float32([0.25, 0.75]), predicted.outputs["probability"]),
        "affinity": np.select([within, across], np.float32([0.8, 0.3]), predicted.outputs["affinity"]),
    }
    assert post_processed(predicted.view.cloud, outputs, model.plan, model.classes).of[sliver].min() >= 0
    found = model.label(torn_maize, replace(predicted, outputs=outputs))
    there = found.cloud[(np.abs(torn_maize.coord[:, 2] - 100) < 35) & (torn_maize.coord[:, 0] > 7)]
    assert len(found.scores) == LEAVES and set(there.segment) == {0} and set(there.instance) == {-1}
    assert there.fields["confidence"].mean() < 0.5


def test_fruit_stays_as_the_post_processor_made_it(model, predicted):
    classes, cloud = (*CLASSES, OrganClass("fruit", 7, counted=True)), predicted.view.cloud
    leaves = post_processed(cloud, predicted.outputs, model.plan, CLASSES)
    is_fruit = leaves.of >= leaves.of.max() - 2
    probability = np.where(is_fruit[:, None], [0, 0, 1], np.c_[predicted.outputs["probability"], np.zeros(len(cloud))])
    outputs = predicted.outputs | {"probability": probability}
    before = post_processed(cloud, outputs, model.plan, classes)
    after = with_repaired_leaves(before, cloud, outputs, model.plan, classes)
    assert len(after.scores) < len(before.scores)
    assert Overlaps.count(before.of[is_fruit], after.of[is_fruit]).best_iou().tolist() == [1, 1, 1]
    assert np.array_equal(np.append(after.classes, 0)[after.of] == 2, is_fruit)


@pytest.mark.parametrize("names", ["soil plant+", "other leaf+", "stem leaf", "stem berry+", "stem leaf+ cotyledon+"])
def test_only_one_class_of_leaves_on_a_stem_is_repaired(names, model):
    classes = [OrganClass(name.rstrip("+"), at, name.endswith("+")) for at, name in enumerate(names.split())]
    assert can_repair(model.plan, CLASSES) and not can_repair(model.plan, classes)


def test_another_post_processor_is_refused(model):
    with pytest.raises(PlantceptError, match="--repair on needs"):
        Network(replace(model.plan, postprocessor="mean-shift", postprocessor_options={}), CLASSES)


def test_a_user_s_own_labels_are_not_repaired(torn_maize, tmp_path):
    is_tip = (torn_maize.instance == 1) & (np.hypot(*torn_maize.coord[:, :2].T) > 280)
    plantcept.write(replace(torn_maize, instance=np.where(is_tip, 20, torn_maize.instance)), tmp_path / "own.ply")
    rows = plantcept.measure(tmp_path / "own.ply", out=tmp_path / "out").rows
    assert [row.value for row in rows if row.trait == "leaf_count"] == [LEAVES + 1]


def test_turning_and_mirroring_change_nothing(cut):
    sample, piece = cut
    turned = Rotation.from_euler("z", 70, degrees=True).apply(sample.coord * [1, -1, 1]) + 30
    (leaf, scores, _), (again, same, _) = repaired(sample, piece), repaired(replace(sample, coord=turned), piece)
    assert np.array_equal(leaf, again) and np.allclose(scores, same, atol=0.01)


def test_joined_pieces_have_the_sums_that_they_would_have_had_from_the_start(cut):
    sample, piece = cut
    pieces = Pieces.of_sample(sample, piece)
    target = np.arange(pieces.count)
    target[[0, 1, 3]] = 2, 2, pieces.count
    joined = pieces.joined(target)
    is_stem = joined.of == joined.count
    fresh = Pieces.of_sample(replace(sample, is_stem=is_stem), np.where(is_stem, -1, joined.of))
    assert joined.count == pieces.count - 3
    assert all(np.allclose(getattr(joined, name), getattr(fresh, name)) for name in ("links", "affinity", "votes"))
    assert np.allclose(
        joined.distance[0], cdist(sample.coord, sample.coord[np.isin(piece, (0, 1, 2))]).min(axis=1), atol=1e-3
    )
    features = Features(sample, joined)
    assert features.of_pairs.shape[1] == features.of_pieces.shape[1] + PAIR_COLUMNS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pieces", [0, 1, 2])
@pytest.mark.parametrize("has_stem", [True, False])
def test_few_pieces_and_no_stem_are_taken(pieces, has_stem, cut):
    sample, piece = cut
    piece = np.where(piece < pieces, piece, -1)
    leaf, scores, _ = repaired(replace(sample, is_stem=sample.is_stem & has_stem), piece)
    assert leaf.max() + 1 == len(scores) <= pieces and (leaf[piece < 0] == -1).all() and np.isfinite(scores).all()
