from collections import Counter

from plantcept_tomato.simulated import SimulatedTomato

DATASET = SimulatedTomato(points=2_000)
SCANS = DATASET.scans()[:8]


def test_leaves_are_odd_numbers_of_leaflets_that_share_a_rank():
    assert DATASET.leaf_instance == "leaflet"
    organs = DATASET.plant(SCANS[0], 0.6).organs
    assert set(Counter(organ.traits["rank"] for organ in organs if organ.class_name == "leaf").values()) >= {3, 5, 7}


def test_only_older_plants_bear_fruit_and_it_is_counted():
    for scan in SCANS[:3]:
        young, old = DATASET.series(scan, [0.5, 1])
        assert 3 not in young.segment
        fruits = set(old.instance[old.segment == 3])
        assert len(fruits) > 1
        assert min(fruits) >= 0
