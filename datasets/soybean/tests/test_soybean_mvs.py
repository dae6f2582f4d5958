import numpy as np
import pytest

from plantcept import PlantceptError


def test_a_plant_is_a_variety_in_a_year(miniature):
    assert [(scan.plant, scan.date) for scan in miniature("soybean-mvs").open().scans()] == [
        ("DN251_2018", "2018-06-12"),
        ("DN251_2019", "2019-05-29"),
        ("DN253_2018", "2018-06-12"),
    ]


def test_dark_and_empty_organs_are_read(miniature):
    made = miniature("soybean-mvs")
    folder = made.root / "20180612_DN251" / "Annotations"
    (folder / "leaf_9.txt").touch()
    (folder / "petiole_1.txt").write_text("1.5 2 99 20 30 2\n2.5 2 99 21 28 3\n")
    cloud = made.read_all()[0]
    petiole = cloud[cloud.coord[:, 2] == 99]
    assert petiole.segment.tolist() == [0, 0]
    np.testing.assert_allclose(petiole.color * 255, [[20, 30, 2], [21, 28, 3]], atol=1e-4)


def test_an_unknown_organ_is_named(miniature):
    made = miniature("soybean-mvs")
    (made.root / "20180612_DN251" / "Annotations" / "pod_1.txt").write_text("1 2 3 90 90 90\n")
    with pytest.raises(PlantceptError, match=r"expects files named after leaf, .* but found pod_1\.txt"):
        made.read_all()
