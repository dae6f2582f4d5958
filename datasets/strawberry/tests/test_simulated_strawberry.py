import numpy as np
import pytest
from plantcept_strawberry import LastStraw, SimulatedStrawberry

from plantcept import registry

DATASET = SimulatedStrawberry(points=2_000)
TRAINING_SCANS = [scan for scan in DATASET.scans() if scan.split == "train"]


@pytest.fixture(scope="module")
def clouds():
    return [DATASET.read(scan) for scan in TRAINING_SCANS]


def test_the_crop_names_both_datasets():
    crop = registry.load("crops", "strawberry")
    assert registry.load("datasets", crop.dataset) is LastStraw
    assert registry.load("datasets", crop.simulated) is SimulatedStrawberry
    assert SimulatedStrawberry.classes == LastStraw.classes


def test_organ_shares_are_near_the_benchmark_papers(clouds):
    counts = np.bincount(np.concatenate([cloud.segment for cloud in clouds]))[1:5]
    leaf, stem, berry, flower = 100 * counts / counts.sum()
    assert (leaf, stem) == pytest.approx((85, 9), abs=1.5)
    assert (berry, flower) == pytest.approx((2.5, 3), abs=0.6)


def test_background_is_a_minority_and_sometimes_absent(clouds):
    shares = np.array([np.mean(cloud.segment == 6) for cloud in clouds])
    assert 0.1 < np.mean(shares == 0) < 0.4
    assert 0.099 < shares[shares > 0].min() < shares.max() <= 0.25


def test_instances_are_the_true_plants_organs(clouds):
    names = {each.id: each.name for each in DATASET.classes}
    for scan, cloud in zip(TRAINING_SCANS[:12], clouds, strict=False):
        organs = DATASET.plant(scan).organs
        np.testing.assert_array_equal(cloud.instance >= 0, np.isin(cloud.segment, [1, 3, 4]))
        for instance in np.unique(cloud.instance[cloud.instance >= 0]):
            points = cloud[cloud.instance == instance]
            vertices = np.concatenate([part.mesh.vertices for part in organs[instance].parts])
            assert {names[class_id] for class_id in points.segment} == {organs[instance].class_name}
            assert np.linalg.norm(points.coord[:, None] - vertices, axis=2).min(axis=1).max() < 10


def test_plants_range_from_young_to_fruiting_with_trifoliate_leaves():
    plants = [DATASET.plant(scan) for scan in TRAINING_SCANS[:30]]
    heights = [plant.height for plant in plants]
    assert 50 < min(heights) < 0.6 * max(heights) < 0.6 * 400
    assert {any(organ.class_name == "berry" for organ in plant.organs) for plant in plants} == {False, True}
    for leaf in (organ for plant in plants for organ in plant.organs if organ.class_name == "leaf"):
        assert len(leaf.parts) == 3
        assert leaf.traits["area"] == pytest.approx(sum(part.mesh.area() for part in leaf.parts))
