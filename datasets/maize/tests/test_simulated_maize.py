import numpy as np
from plantcept_maize.simulated import SimulatedMaize

DATASET = SimulatedMaize(points=2_000)
SCANS = DATASET.scans()[:8]


def test_long_leaves_stand_in_two_rows_on_a_stem_that_ends_at_the_last_collar():
    for scan in SCANS:
        stem, *leaves = DATASET.plant(scan, 0.7).organs
        assert {leaf.class_name for leaf in leaves} == {"leaf"}
        assert np.median([leaf.traits["length"] / leaf.traits["width"] for leaf in leaves]) > 5
        assert np.median(np.cos(np.radians(np.diff([leaf.traits["azimuth"] for leaf in leaves])))) < -0.8
        assert 0.98 < leaves[-1].traits["attachment_height"] / stem.traits["length"] <= 1


def test_soil_is_class_zero_and_lies_under_the_plant():
    clouds = [DATASET.read(scan) for scan in SCANS]
    assert {int(each) for cloud in clouds for each in cloud.segment} == {0, 1, 2}
    assert max(cloud.coord[cloud.segment == 0, 2].max(initial=0) for cloud in clouds) < 8
