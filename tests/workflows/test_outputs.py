import os
import re
import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData

import plantcept
from plantcept import PlantceptError, io
from plantcept.picture import save_picture
from plantcept.workflows.export_pointcept import export_pointcept

LABELS = "stem=2,leaf=3+"
FORMATS = ["ply", "laz", "csv", "pointcept"]


@pytest.fixture
def scan(seedling, save, tmp_path):
    return save(seedling(0), tmp_path / "in" / "a_D02.txt")


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture(params=["segment", "clean"])
def copy(request, scan, out):
    return lambda **options: getattr(plantcept, request.param)(scan, out=out, **options)[0]


def measure(scan, out, **options):
    return plantcept.measure(scan, out=out, labels=LABELS, unit="mm", up="+y", **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".plantcept" not in path.parts}


@contextmanager
def refused(name, folder):
    """Also without the cache, and with nothing changed."""
    shutil.rmtree(folder / ".plantcept", ignore_errors=True)
    before = contents(folder)
    with pytest.raises(PlantceptError, match=f"{name}.*--overwrite"):
        yield
    assert contents(folder) == before


def edit(path, field, value):
    ply = PlyData.read(path, mmap=False)
    ply["vertex"][field][ply["vertex"]["scalar_instance"] == ply["vertex"]["scalar_instance"].max()] = value
    ply.write(path)


def unseal(*paths):
    """Make files as version 0.1 wrote them."""
    for path in paths:
        path.write_bytes(re.sub(rb"(comment|<!--) plantcept(_seal=| points ).*\n", b"", path.read_bytes()))


@pytest.mark.parametrize("format", FORMATS)
def test_a_command_renews_its_own_copy_but_not_labels_saved_under_its_name(copy, out, seedling, format):
    path = copy(format=format)
    shutil.rmtree(out / ".plantcept", ignore_errors=True)
    assert copy(format=format) == path
    plantcept.write(seedling(0), path)
    with refused("a_D02", out):
        copy(format=format)
    assert io.written_as(path) == "write"
    assert io.written_as(copy(format=format, overwrite=True)) in ("segment", "clean")


def test_a_correction_by_script_is_kept(copy, out):
    edit(copy(), "scalar_instance", 7)
    with refused("a_D02.ply", out):
        copy()


def test_clean_does_not_replace_what_segment_wrote(scan, out):
    plantcept.segment(scan, out=out)
    with refused("a_D02.ply", out):
        plantcept.clean(scan, out=out)


def test_a_picture_replaces_only_its_own_and_never_outlasts_its_scan(copy, out):
    Image.new("RGB", (8, 8)).save(out / "a_D02.png")
    with refused("a_D02.png", out):
        copy(picture=True)
    copy(picture=True, overwrite=True)
    Image.open(out / "a_D02.png").verify()
    copy(picture=True, up="+y")
    copy(up="+z")
    assert not (out / "a_D02.png").exists()


def test_no_copy_appears_without_its_picture(copy, out, monkeypatch):
    def fail(*arguments):
        raise PlantceptError("no picture")

    monkeypatch.setattr("plantcept.picture.save_picture", fail)
    with pytest.raises(PlantceptError, match="no picture"):
        copy(picture=True)
    assert not contents(out)


@pytest.mark.parametrize("name", ["traits.csv", "report.html"])
def test_an_edited_table_or_page_is_kept(scan, out, name):
    measure(scan, out)
    (out / name).write_bytes((out / name).read_bytes().replace(b"a_D02", b"b_D02"))
    with refused(name, out):
        measure(scan, out)
    measure(scan, out, overwrite=True)
    measure(scan, shutil.copytree(out, out.with_name("moved")))


def test_a_training_report_is_not_taken_for_that_of_measure(scan, quick):
    folder = quick(from_scratch=True).folder
    with refused("report.html", folder):
        measure(scan, folder)
    unseal(folder / "report.html")
    with refused("report.html", folder):
        measure(scan, folder)


def test_edited_scores_are_kept(scan, out):
    for _ in range(2):
        plantcept.evaluate(scan.parent, labels=LABELS, out=out)
    (out / "evaluation.json").write_text("{}")
    with refused("evaluation.json", out):
        plantcept.evaluate(scan.parent, labels=LABELS, out=out)


def test_a_page_that_does_not_fit_leaves_the_old_tables(scan, out, seedling, save):
    measure(scan, out)
    before, limit = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    save(seedling(1), scan)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, limit[1]))
    try:
        with pytest.raises(PlantceptError, match=r"report\.html: File too large"):
            measure(scan, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(out) == before


def test_a_table_that_a_spreadsheet_holds_open_leaves_all_as_it_was(scan, out, seedling, save, monkeypatch):
    def locked(source, target, move=Path.replace):
        if source.name.endswith(".partial") and target.name == "report.html":
            raise PermissionError(13, "Permission denied")
        return move(source, target)

    measure(scan, out)
    before = contents(out)
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PlantceptError, match=r"report\.html: Permission denied"):
        measure(save(seedling(1), scan), out)
    assert contents(out) == before


def test_threads_may_share_an_output(seedling, out):
    def save(seed):
        for _ in range(5):
            plantcept.write(seedling(seed, points=20_000), out / "a.ply")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(4)))
    assert os.listdir(out) == ["a.ply"] and io.written_as(out / "a.ply") == "write"  # noqa: PTH208


def test_a_copy_without_a_seal_is_replaced_and_kept_aside(copy, out):
    unseal(path := copy())
    shutil.rmtree(out / ".plantcept", ignore_errors=True)
    old = path.read_bytes()
    assert copy().read_bytes() != old == (out / ".replaced" / path.name).read_bytes()


def test_corrections_without_a_seal_are_kept(copy, out, seedling):
    unseal(path := copy())
    edit(path, "scalar_segment", -1)
    with refused("a_D02.ply", out):
        copy()
    plantcept.write(seedling(0), path)
    unseal(path)
    with refused("a_D02.ply", out):
        copy()


def test_tables_without_checksums_are_replaced_unless_newer_than_their_page(scan, out):
    measure(scan, out)
    unseal(out / "report.html")
    for name in ("plantcept-checksums.json", "by_plant.csv", "by_organ.csv", "plants.mtg"):  # which 0.1 did not write
        (out / name).unlink()
    (table := out / "traits.csv").write_bytes(io.outputs.unsealed.TABLES["traits.csv"])
    written = (out / "report.html").stat().st_mtime
    os.utime(table, (written + 60, written + 60))
    with refused("traits.csv", out):
        measure(scan, out)
    os.utime(table, (written, written))
    (own := out / "by_plant.csv").write_text("mine")
    os.utime(own, (written, written))
    with refused("by_plant.csv", out):
        measure(scan, out)
    own.unlink()
    measure(scan, out)
    assert io.written_as(table) == "measure" and (out / ".replaced" / "traits.csv").exists()


def test_a_picture_from_python_is_the_users_own(copy, out, seedling):
    save_picture(replace(seedling(0), color=np.zeros((700, 3))), out / "a_D02.png")
    with refused("a_D02.png", out):
        copy(picture=True)


def test_an_edited_benchmark_table_is_kept(scans, out):
    def benchmark(**options):
        plantcept.benchmark(scans, labels=LABELS, model="sprout", steps=2, batch=2, views=1, out=out, **options)

    benchmark()
    benchmark()
    (out / "benchmark.csv").write_text("my notes")
    with refused("benchmark.csv", out):
        benchmark()


def test_only_an_earlier_export_is_overwritten(scans, out):
    export_pointcept(scans, labels=LABELS, out=out)
    with refused("out", out):
        export_pointcept(scans, labels=LABELS, out=out)
    assert export_pointcept(scans, labels=LABELS, out=out, overwrite=True).exists()
    (out / "notes.txt").write_text("mine")
    with pytest.raises(PlantceptError, match="not an empty folder"):
        export_pointcept(scans, labels=LABELS, out=out, overwrite=True)
    assert (out / "notes.txt").exists()
