import numpy as np
from plantcept_sesame.simulated import SimulatedSesame

DATASET = SimulatedSesame(points=2_000)
SCANS = DATASET.scans()[:8]


def test_petioles_and_leaves_are_counted_under_the_papers_ids():
    assert [(each.name, each.id) for each in DATASET.classes] == [("stem", 0), ("petiole", 1), ("leaf", 2)]
    cloud = DATASET.read(SCANS[0])
    assert set(cloud.segment) == {0, 1, 2}
    np.testing.assert_array_equal(cloud.instance >= 0, cloud.segment > 0)


def test_each_leaf_has_a_petiole_and_a_leaf_opposite():
    for scan in SCANS:
        names = [organ.class_name for organ in DATASET.plant(scan).organs]
        assert names.count("petiole") == names.count("leaf")
        leaves = [organ for organ in DATASET.plant(scan).organs if organ.class_name == "leaf"]
        turns = np.diff([leaf.traits["azimuth"] for leaf in leaves])[::2]
        assert np.median(np.cos(np.radians(turns))) < -0.7


def test_older_plants_bear_capsules_labelled_stem():
    young, old = (DATASET.plant(SCANS[0], age).organs for age in (0.4, 1))
    assert not any("volume" in organ.traits for organ in young)
    assert {organ.class_name for organ in old if "volume" in organ.traits} == {"stem"}
