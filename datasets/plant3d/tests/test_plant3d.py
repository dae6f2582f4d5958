import numpy as np
import pytest

from plantcept import DatasetNotFoundError, PlantceptError, registry


def test_reads_the_full_size_real_scan(real_data):
    dataset = registry.load("datasets", "plant3d-tobacco")(real_data / "originals")
    (scan,) = dataset.scans()
    cloud, table = dataset.read(scan), np.loadtxt(scan.path)
    assert (scan.plant, scan.date, len(cloud), cloud.unit, cloud.up) == ("benthi_control_A", "D18", 56_798, "mm", "+y")
    np.testing.assert_array_equal(cloud.coord, table[:, :3])
    np.testing.assert_array_equal(np.maximum(cloud.segment, cloud.instance), table[:, 3])


@pytest.mark.parametrize(("crop", "plants"), [("tobacco", 3), ("tomato", 9), ("sorghum", 6)])
def test_reads_the_thinned_real_scans_of_its_own_species(real_data, crop, plants):
    dataset = registry.load("datasets", f"plant3d-{crop}")(real_data / "plantnet" / "train")
    last_scans = {scan.plant: scan for scan in dataset.scans()}
    assert len(last_scans) == plants
    assert all(set(dataset.read(scan).segment) == {2, 3} for scan in last_scans.values())


def test_semantic_before_instance_is_refused(miniature):
    made = miniature("plant3d-tomato")
    made.rewrite("m82D_control_B*", lambda table: table[:, [0, 1, 2, 4, 3, 5]])
    with pytest.raises(PlantceptError, match="expects instance, then semantic"):
        made.read_all()


def test_four_columns_that_count_from_zero_are_refused(miniature):
    made = miniature("plant3d-tomato")
    made.rewrite("m82D_control_B*", lambda table: table[:, :4])
    with pytest.raises(PlantceptError, match="expects the ids 2 stem, 3 leaf, but found also 0"):
        made.read_all()


def test_another_species_is_not_taken_for_it(miniature):
    made = miniature("plant3d-sorghum")
    for path in list(made.root.rglob("sorghum*")):
        path.unlink()
    with pytest.raises(DatasetNotFoundError, match=r"expected scans such as sorghum_.*found 8 other files.*benthi"):
        made.open().scans()


def test_a_plant_in_a_test_folder_is_never_trained_on(miniature):
    made = miniature("plant3d-tomato")
    (path,) = made.root.rglob("m82D_control_A_D04*")
    (made.root / "test").mkdir()
    path.rename(made.root / "test" / path.name)
    assert [scan.split for scan in made.open().scans()] == ["test", "test", "train", "test"]
