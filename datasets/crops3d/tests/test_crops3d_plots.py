import shutil

import numpy as np
import pytest

from plantcept import DatasetNotFoundError, registry


@pytest.fixture
def archive(miniature):
    made = miniature("crops3d-maize")
    for split, names in [("train", ["1-1", "1-2"]), ("test", ["2.5"])]:
        lines = [f"data/Crops3D/Crops3D_IS\\Maize\\plot-{name}.ply\r\n" for name in names]
        (made.root / "Crops3D" / "Crops3D_IS" / f"{split}.txt").write_text("".join(lines))
    return made


def plots_in(root):
    return registry.load("datasets", "crops3d-plots")(root)


@pytest.mark.parametrize("folder", ["", "Crops3D/Crops3D_IS", "Crops3D/Crops3D_IS/Maize"])
def test_only_the_plots_are_listed_in_the_authors_split(archive, folder):
    listed = [(scan.name, scan.split) for scan in plots_in(archive.root / folder).scans()]
    assert listed == [("plot-1-1", "train"), ("plot-1-2", "train"), ("plot-2.5", "test")]


def test_zero_is_ground_and_every_other_id_a_plant(archive):
    dataset = plots_in(archive.root)
    cloud, is_plant = dataset.read(dataset.scans()[0]), archive.truths[0].names == "leaf"
    assert [(each.name, each.counted) for each in cloud.classes] == [("ground", False), ("plant", True)]
    assert (cloud.segment == is_plant).all() and (cloud.instance[~is_plant] == -1).all()
    assert np.unique(cloud.instance[is_plant], return_counts=True)[1].tolist() == [70, 70, 70]


def test_single_plants_are_not_taken_for_plots(archive):
    shutil.rmtree(archive.root / "Crops3D" / "Crops3D_IS")
    with pytest.raises(DatasetNotFoundError, match="expected plots with plant ids"):
        plots_in(archive.root).scans()
