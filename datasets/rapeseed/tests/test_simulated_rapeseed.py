import numpy as np
from plantcept_rapeseed.simulated import SimulatedRapeseed

DATASET = SimulatedRapeseed(points=2_000)
SCANS = DATASET.scans()[:8]


def test_blades_are_near_the_size_that_the_paper_measured():
    leaves = [organ for scan in SCANS for organ in DATASET.plant(scan).organs if organ.class_name == "leaf"]
    size = np.mean([(leaf.traits["length"], leaf.traits["width"]) for leaf in leaves], axis=0)
    np.testing.assert_allclose(size, [57.5, 39.9], rtol=0.25)


def test_a_scan_has_only_stem_and_counted_leaves():
    cloud = DATASET.read(SCANS[0])
    assert set(cloud.segment) == {0, 1}
    np.testing.assert_array_equal(cloud.instance >= 0, cloud.segment == 1)
