import shutil

import pytest
from plantcept_rose import RoseX

from plantcept import PlantceptError


def test_asks_for_the_label_map_and_shows_the_ids(miniature):
    with pytest.raises(PlantceptError, match=r"rose-x needs --labels.* rose1\.ply has label = 1, 2, 4\."):
        RoseX(miniature("rose-x").root).scans()


def test_two_clouds_of_one_plant_stay_on_one_side(miniature):
    made = miniature("rose-x")
    (folder := made.root / "ROSE-X" / "plant_10").mkdir()
    shutil.copy(made.root / "ROSE-X" / "rose10.ply", folder / "surface_3D.ply")
    assert [scan.split for scan in made.open().scans() if scan.plant == "rose-10"] == ["test", "test"]
