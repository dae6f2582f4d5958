import json
from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import OrganClass, PlantceptError
from plantcept.cli import main
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import open_source

DATASETS = """
import plantcept
from plantcept.interfaces import Dataset, Scan

class Leaves(Dataset):
    classes = plantcept.OrganClass("stem", 2), plantcept.OrganClass("leaf", 3, True)

    def scans(self):
        return [Scan(path.stem, path.stem, split=path.parent.name, path=path) for path in self.root.glob("*/*.ply")]

    def read(self, scan):
        return plantcept.read(scan.path)

class Leaflets(Leaves):
    classes = plantcept.OrganClass("Leaf", 2, True), plantcept.OrganClass("petiole", 3)
    leaf_instance = "leaflet"
"""


@pytest.fixture
def roots(install, seedling, tmp_path):
    install("plantcept-two", DATASETS, {"datasets": {"leaves": "Leaves", "leaflets": "Leaflets"}})
    swapped = OrganClass("Leaf", 2, True), OrganClass("petiole", 3)
    for seed, name in enumerate(("one/train/a", "one/test/b", "two/train/b", "two/train/c")):
        cloud = seedling(seed)
        cloud = cloud if name.startswith("one") else replace(cloud, segment=5 - cloud.segment, classes=swapped)
        plantcept.write(cloud, tmp_path / f"{name}.ply")
    return [str(tmp_path / "one"), str(tmp_path / "two")]


def test_datasets_train_together_with_classes_matched_by_name(roots, tmp_path, capsys):
    data = ["leaves", "leaflets", "--data", roots[0], "--data", roots[1]]
    assert main(["train", *data, "--steps", "2", "--views", "1", "--out", str(tmp_path / "run")]) == 0
    assert "a leaflet in leaflets but a whole leaf in leaves" in capsys.readouterr().err
    record = json.loads((tmp_path / "run" / "run.json").read_text())
    assert [each["name"] for each in record["classes"]] == ["stem", "leaf", "petiole"]
    assert (record["trained_plants"], record["leaf_instance"]) == (["a", "c"], "mixed")
    shares = json.loads((tmp_path / "run" / "fingerprint.json").read_text())["class_shares"]
    assert np.allclose(list(shares.values()), [0.125, 0.75, 0.125])
    scores = plantcept.evaluate(["leaves", "leaflets"], data=roots, weights=tmp_path / "run")
    assert (scores.plants, scores.confusion.sum(axis=1)[:3].tolist()) == (["b"], [175, 1050, 175])


def test_a_folder_joins_a_dataset(roots, scans):
    source = open_source(["leaflets", scans], roots[1], ScanOptions("stem=2,leaf=3+", leaflets=True))
    assert (len(source.scans), source.dataset.leaf_instance) == (16, "leaflet")
    with pytest.raises(PlantceptError, match="--data"):
        open_source(["leaflets", scans], roots, ScanOptions("stem=2,leaf=3+"))
