import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

import plantcept
from plantcept import PlantceptError
from plantcept.experiment.inputs import list_inputs, read_input
from plantcept.inference import task as segment_scan
from plantcept.interfaces import Scan
from plantcept.measuring import task as measure_plots
from plantcept.models.runs import Run
from plantcept.result_cache.cache import CachedTask, Task

OPTIONS = {"labels": "stem=2,leaf=3+", "unit": "mm", "up": "+y"}


@pytest.fixture
def own(series, tmp_path):
    return shutil.copytree(series, tmp_path / "in", ignore=lambda _, names: [n for n in names if "plant0" not in n])


@pytest.fixture
def read_by(monkeypatch):
    """Runs a command, and returns the scans that it read."""
    names = []

    def noted(scan, options):
        names.append(scan.name)
        return read_input(scan, options)

    def read_by(command, *arguments, **options):
        names.clear()
        read_by.result = command(*arguments, **options)
        return sorted(names)

    for module in (measure_plots, segment_scan):
        monkeypatch.setattr(module, "read_input", noted)
    return read_by


@pytest.fixture
def small(brief, tmp_path):
    return shutil.copytree(brief.folder, tmp_path / "run")


def nudge(folder):
    run = Run.open(folder)
    run.write_tensors("weights.safetensors", {**(old := run.read_tensors()), "compass.bias": old["compass.bias"] + 1})


def test_measure_repeats_only_what_has_changed(own, series, tmp_path, read_by, install):
    def measure(folder=own, out="out", **options):
        return read_by(plantcept.measure, folder, out=tmp_path / out, **OPTIONS | options)

    both = ["plant0_D02", "plant0_D04"]
    assert measure() == both
    first, page = read_by.result, (tmp_path / "out" / "report.html").read_bytes()
    assert measure(shutil.copytree(own, tmp_path / "moved")) == []
    assert read_by.result == first and (tmp_path / "out" / "report.html").read_bytes() == page

    scan = own / "plant0_D04.txt"
    status = scan.stat()
    scan.write_text(scan.read_text().replace(" 5\n", " 4\n"))
    os.utime(scan, ns=(status.st_atime_ns, status.st_mtime_ns))  # and its size is the same
    shutil.copy(series / "plant1_D02.txt", own / "plant0_D09.txt")
    assert measure() == ["plant0_D04", "plant0_D09"]
    assert read_by.result == plantcept.measure(own, out=tmp_path / "fresh", **OPTIONS)

    (own / "plant0_D09.txt").unlink()
    assert measure(diameter_height=5) == both
    assert {row.scan for row in read_by.result.rows} == set(both)
    for entry in (tmp_path / "out" / ".plantcept").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert measure(diameter_height=5) == both
    source = "from plantcept.traits.plant import PlantHeight as Tall"
    install("plantcept-tall", source, {"traits": {"tallness": "Tall"}})
    assert measure(diameter_height=5) == both


def test_measure_repeats_a_scan_when_its_model_has_changed(own, small, tmp_path, read_by):
    def measure():
        return read_by(plantcept.measure, own / "plant0_D02.txt", weights=small, up="+y", out=tmp_path / "out")

    assert (measure(), measure()) == (["plant0_D02"], [])
    nudge(small)
    assert measure() == ["plant0_D02"]


def test_the_plants_of_a_plot_are_kept_under_their_names(seedling, tmp_path, read_by):
    plants = [seedling(seed, 400) for seed in range(3)]
    coord = np.vstack([np.add(each.coord, [150 * at, 0, 0]) for at, each in enumerate(plants)])
    labels = {name: np.concatenate([getattr(each, name) for each in plants]) for name in ("segment", "instance")}
    plot = replace(plants[0], coord=coord, **labels, unit="mm", up="+y")
    plantcept.write(plot, tmp_path / "in" / "bed_D02.ply")
    plantcept.write(plot[400:], tmp_path / "in" / "bed_D04.ply")
    first = plantcept.measure(tmp_path / "in", plot=True, out=tmp_path / "out")
    assert read_by(plantcept.measure, tmp_path / "in", plot=True, out=tmp_path / "out") == []
    assert read_by.result == first and 1 < len({each.plant for each in first.positions}) < len(first.positions)


def test_segment_repeats_only_what_has_changed(own, small, tmp_path, read_by):
    def segment(**options):
        return read_by(plantcept.segment, own, **{"weights": small, "up": "+y", "out": tmp_path / "out"} | options)

    both = ["plant0_D02", "plant0_D04"]
    assert (segment(), segment()) == (both, [])
    assert [scan.path for scan in list_inputs(tmp_path / "out")] == read_by.result
    read_by.result[0].unlink()
    (partial := tmp_path / "out" / ".plant0_D02.ply.123.partial").touch()
    assert segment() == ["plant0_D02"] and not partial.exists()
    assert segment(clean=False) == both
    nudge(small)
    assert (segment(clean=False), segment(clean=False, picture=True)) == (both, both)


def test_labels_that_a_script_corrected_are_never_replaced_unasked(own, small, tmp_path):
    def segment(**options):
        return plantcept.segment(own / "plant0_D02.txt", weights=small, up="+y", out=tmp_path / "out", **options)

    (path,) = segment()
    original, cloud = path.read_bytes(), plantcept.read(path)
    plantcept.write(replace(cloud, instance=cloud.instance.clip(max=0)), path)
    corrected = path.read_bytes()
    for options in ({}, {"clean": False}):
        with pytest.raises(PlantceptError, match="corrections would be lost"):
            segment(**options)
    assert path.read_bytes() == corrected != original
    assert segment(overwrite=True)[0].read_bytes() == original


class Reading(Task):
    types = ()

    def __call__(self, scan, detail):
        return len(plantcept.read(scan.path))

    def options(self):
        return None

    def still_holds(self, scan, detail, earlier):
        return True


@pytest.mark.parametrize(("mesh", "companion"), [("obj", "*.mtl"), ("obj", "*.png"), ("gltf", "*.bin")])
def test_a_changed_or_missing_companion_of_a_mesh_is_noticed(mesh, companion, tmp_path):
    box = trimesh.creation.box()
    box.visual = trimesh.visual.TextureVisuals(uv=box.vertices[:, :2] + 0.5, image=Image.new("RGB", (2, 2), "green"))
    box.export(path := tmp_path / f"plant.{mesh}")
    file = min(tmp_path.glob(companion))

    def kept_twice():
        task = CachedTask(Reading(), tmp_path / "out")
        return [task((Scan("plant", "plant", path=path), None)).was_kept for _ in range(2)]

    assert kept_twice() == [False, True]
    (tmp_path / "unrelated.png").write_bytes(b"")
    assert kept_twice() == [True, True]
    file.write_bytes(content := file.read_bytes() + b"\n")
    assert kept_twice() == [False, True]
    file.unlink()
    assert kept_twice() == [False, mesh == "obj"]  # a glTF cannot be read without its buffer
    file.write_bytes(content)
    assert kept_twice() == [False, True]
