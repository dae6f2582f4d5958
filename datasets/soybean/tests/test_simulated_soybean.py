from collections import Counter

from plantcept_soybean.simulated import SimulatedSoybean

DATASET = SimulatedSoybean(points=2_000)
SCANS = DATASET.scans()[:8]


def test_four_simple_leaves_are_followed_by_trifoliate_ones():
    assert DATASET.leaf_instance == "leaflet"
    for scan in SCANS:
        organs = DATASET.plant(scan, 0.1).organs
        leaflets = Counter(organ.traits["rank"] for organ in organs if organ.class_name == "leaf")
        assert leaflets == {1: 1, 2: 1, 3: 1, 4: 1, 5: 3}


def test_some_grown_plants_branch():
    plants = [DATASET.plant(scan, 1) for scan in SCANS]
    branches = [sum(set(organ.traits) == {"length"} for organ in plant.organs) for plant in plants]
    assert min(branches) < max(branches) <= 3
