import ast
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import plantcept
from plantcept import DatasetNotFoundError, registry
from plantcept.published import PublishedDataset

PACKAGES = sorted(path.parent for path in Path(__file__).parents[1].glob("*/pyproject.toml"))


def assert_reads_the_truth(miniature, root=None):
    dataset = miniature.open(root)
    scans = dataset.scans()
    assert len(scans) == len({scan.name for scan in scans}) == len(miniature.truths)
    for truth in miniature.truths:
        clouds = ((scan, dataset.read(scan)) for scan in scans)
        matches = ((scan, cloud, *KDTree(truth.coord).query(cloud.coord)) for scan, cloud in clouds)
        ((scan, cloud, rows),) = [(scan, cloud, rows) for scan, cloud, gaps, rows in matches if gaps.max() < 1e-5]
        assert scan.split == truth.split and sorted(rows) == list(range(len(truth.coord)))
        names = {each.id: each.name for each in cloud.classes}
        assert [names.get(each, "") for each in cloud.segment] == truth.names[rows].tolist()
        if truth.leaf is None:
            assert cloud.instance is None
        else:
            leaf = truth.names[rows] == "leaf"
            pairs = set(zip(cloud.instance[leaf], truth.leaf[rows][leaf], strict=True))
            assert len(pairs) == len(set(cloud.instance[leaf])) == len(set(truth.leaf[rows][leaf]))
            assert (cloud.instance[truth.names[rows] == "stem"] == -1).all()
        if cloud.color is not None:
            np.testing.assert_allclose(cloud.color, truth.color[rows] / 255, atol=1e-6)


def test_reads_the_right_labels_and_split(each_miniature):
    assert_reads_the_truth(each_miniature)


def test_trains_and_evaluates_on_other_plants(each_miniature, tmp_path):
    where = {"data": each_miniature.root, "labels": each_miniature.labels}
    run = plantcept.train(each_miniature.name, **where, steps=1, batch=1, views=1, out=tmp_path / "run", device="cpu")
    evaluation = plantcept.evaluate(each_miniature.name, **where, weights=run, device="cpu", clean=False)
    (tested,) = [truth for truth in each_miniature.truths if truth.split == "test"]
    assert len(evaluation.plants) == 1 and not evaluation.seen_plants
    assert evaluation.confusion.sum() == np.count_nonzero(tested.names)


def test_a_doubled_top_folder_and_macos_files_do_no_harm(each_miniature, tmp_path):
    root = each_miniature.root
    for path in [path for path in root.rglob("*") if path.is_file()]:
        for junk in (path.parent, root / "__MACOSX" / path.parent.relative_to(root)):
            junk.mkdir(parents=True, exist_ok=True)
            (junk / f"._{path.name}").write_bytes(b"\0\5\26\7")
    outer = tmp_path / "outer"
    shutil.copytree(root, outer / root.name / root.name)
    if isinstance(each_miniature.open(), PublishedDataset):
        shutil.copytree(root, outer / "a second copy")
    assert_reads_the_truth(each_miniature, outer)


@pytest.mark.parametrize("folder", ["missing", "empty"])
def test_not_found_says_where_it_looked_and_what_to_do(each_miniature, tmp_path, folder):
    (tmp_path / "empty").mkdir()
    dataset = each_miniature.open(tmp_path / folder)
    with pytest.raises(DatasetNotFoundError) as error:
        dataset.scans()
    assert dataset.how_to_get
    hints = [str(tmp_path / folder), dataset.how_to_get, "--data DIR"]
    if isinstance(dataset, PublishedDataset):
        hints += [dataset.layout, f"`plantcept download {each_miniature.name}`"]
        hints.append("an empty folder" if folder == "empty" else "no such folder")
    assert [hint for hint in hints if hint not in str(error.value)] == []


def test_an_archive_from_a_browser_is_unpacked(each_miniature, tmp_path, monkeypatch):
    monkeypatch.setattr(type(each_miniature.open()), "downloads", ())
    archive = shutil.make_archive(tmp_path / "saved" / "any name (1)", "zip", each_miniature.root)
    assert plantcept.download(each_miniature.name, data=tmp_path / "saved") == Path(archive).parent
    assert_reads_the_truth(each_miniature, tmp_path / "saved")


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_a_package_needs_no_other_crop_and_describes_its_datasets(package):
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    nodes = [node for file in package.glob("plantcept_*/*.py") for node in ast.walk(ast.parse(file.read_text()))]
    imported = {node.module.split(".")[0] for node in nodes if isinstance(node, ast.ImportFrom)}
    siblings = {name.replace("_", "-") for name in imported if name.startswith("plantcept_")} - {project["name"]}
    assert siblings == {name for name in project["dependencies"] if name.startswith("plantcept-")}
    assert siblings <= {"plantcept-pheno4d", "plantcept-plant3d", "plantcept-crops3d"}

    entry_points = project.get("entry-points", {})
    datasets = entry_points.get("plantcept.datasets", {})
    is_crop = bool(datasets) and package.name != "crops3d"
    assert list(entry_points.get("plantcept.crops", ())) == ([package.name] if is_crop else [])
    if is_crop:
        crop = registry.load("crops", package.name)
        assert {crop.dataset, crop.simulated} - {None} <= set(datasets)
    for page in (package / "README.md", package.parents[1] / "docs/reference/datasets.md"):
        assert [name for name in datasets if f"`{name}`" not in page.read_text()] == []
