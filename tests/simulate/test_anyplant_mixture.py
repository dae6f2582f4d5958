import csv

import mixture
import numpy as np
import pytest

import plantcept
from plantcept.experiment.source import digest

FILES = {
    "plantnet/train": ["benthi_control_A_D00", "m82D_control2_A_D00", "m82D_heat_B_D00"],
    "plantnet/test": ["sorghum_control_B_D00"],
    "soybean/train": ["20180612_DN251"],
    "soybean/test": ["20180612_DN253"],
    "series/sorghum": ["1_sorghum_heat_plant2_D00", "2_sorghum_shade_plant2_D00"],
    "series/tobacco": ["3_tobacco_control_plant1_D00", "4_tobacco_control_plant2_D00"],
    "series/tomato1": ["5_tomato1_control1_plant1_D00", "6_tomato1_control2_plant2_D00"],
    "series/maize": ["7_maize_control_plant2_D00"],
    "series/tomato2": ["8_tomato2_control_plant2_D00"],
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    organ = np.arange(60) % 3
    for folder, names in FILES.items():
        (root / folder).mkdir(parents=True)
        labels = {"plantnet": [organ + 2], "soybean": [organ, organ > 0], "series": [organ]}[folder.split("/")[0]]
        for name in names:
            rows = np.column_stack([rng.normal(size=(60, 3)), *labels])
            np.savetxt(root / folder / f"{name}.txt", rows, fmt="%g")
    for plant in ("1", "5"):
        for number in (1, 2, 3):
            plantcept.write(plantcept.Cloud(rng.normal(size=(20, 3))), root / "maize-organs" / plant / f"{number}.ply")
    return root


@pytest.fixture(scope="module")
def mixed(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for name in (*mixture.SIMULATED, *(each.folder for each in mixture.REAL)):
        mixture.write_part(name, data, folder, 30)
    return folder


def rows_in(folder):
    return [
        row | {"scan": table.parent / row["scan"]}
        for table in sorted(folder.rglob("scans.csv"))
        for row in csv.DictReader(table.read_text().splitlines())
    ]


def test_the_twin_gets_no_test_plant_under_any_name_and_no_soybean(mixed):
    rows = rows_in(mixed / "first")
    assert {row["plant"] for row in rows if "-sim-" not in row["plant"]} == {
        *("benthi_control_A", "m82D_control1_A", "m82D_control2_A", "sorghum_heat_B"),
        *("maize_control_plant2", "tomato2_control_plant2", "seg4maize-1"),
    }
    assert [row["plant"] for row in rows if row["split"] == "val"] == ["m82D_control2_A"]
    assert not [row for row in rows if "soybean" in row["plant"] + row["scan"].parent.name]


def test_mixed_scans_share_their_classes_and_keep_their_coordinates_and_up_axis(data, mixed):
    rows = rows_in(mixed)
    assert {"DN251", "soybean-sim-0"} <= {row["plant"] for row in rows}
    assert "DN253" not in {row["plant"] for row in rows}
    clouds = {row["scan"].relative_to(mixed).as_posix(): plantcept.read(row["scan"]) for row in rows}
    for cloud in clouds.values():
        assert [(each.name, each.id) for each in cloud.classes] == [("stem", 0), ("leaf", 1)]
        np.testing.assert_array_equal(cloud.segment == 1, cloud.instance >= 0)
        assert len(cloud) <= mixture.POINTS
    soybean = clouds["second/soybean-train/n0.ply"]
    assert digest(soybean) == digest(plantcept.read(data / "soybean/train/20180612_DN251.txt"))
    assert (soybean.up, clouds["first/series-maize/n0.ply"].up) == ("+y", "+z")
    np.testing.assert_array_equal(soybean.segment, np.arange(60) % 3 > 0)


def test_the_real_training_plants_are_listed_under_each_of_their_names(data):
    plants, digests = mixture.trained_on(data, mixture.REAL)
    assert {"benthi_control_A", "tobacco_control_plant1", "sorghum_heat_B", "sorghum_heat_plant2", "DN251"} <= {*plants}
    assert not {*plants} & (mixture.TEST_PLANTS | mixture.VALIDATION_PLANTS | {"DN253"})
    assert digest(plantcept.read(data / "series/maize/7_maize_control_plant2_D00.txt")) in digests


def test_a_crop_is_tuned_on_coloured_plants_without_their_ground():
    for cloud in mixture.crop_scans("strawberry-sim", 4):
        assert [each.name for each in cloud.classes] == ["leaf", "stem", "berry", "flower"]
        assert cloud.color.shape == (mixture.POINTS, 3) and {1, 2} <= set(cloud.segment) <= {1, 2, 3, 4}
