from dataclasses import replace

import laspy
import numpy as np
import pytest

import plantcept
from plantcept import Cloud, PlantceptError
from plantcept.io import Chunks, chunks

ROWS = 120_000


def assert_same_as_read(path, rows, **options):
    whole, chunked = plantcept.read(path, **options), Chunks(path, rows=rows, **options)
    parts = list(chunked)
    assert chunked.count == len(whole)
    np.testing.assert_array_equal(chunked.sample.coord, whole.coord[chunks.sampled_rows(len(whole))])
    for part in parts:
        assert (part.unit, part.up, part.crs, part.classes) == (whole.unit, whole.up, whole.crs, whole.classes)
        assert list(part.fields) == list(whole.fields)
    for name in ("coord", "color", "normal", "segment", "instance"):
        values = [getattr(part, name) for part in parts]
        np.testing.assert_array_equal(None if values[0] is None else np.concatenate(values), getattr(whole, name))
    for name, values in whole.fields.items():
        np.testing.assert_array_equal(np.concatenate([part.fields[name] for part in parts]), values)
    return parts


@pytest.fixture(scope="module")
def field():
    rng = np.random.default_rng(0)
    coord = rng.uniform(0, 9, (ROWS, 3)).round(3) + np.array([500_000, 5_400_000, 300])
    color, ids = rng.integers(0, 256, (ROWS, 3)) / 255, np.sort(rng.integers(2, 9, ROWS))
    return Cloud(coord, color, fields={"label": ids}, unit="m", up="+z", crs="EPSG:32633")


@pytest.mark.parametrize("suffix", ["ply", "las", "laz", "txt"])
def test_chunks_add_up_to_the_file(field, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(chunks, "SAMPLE_ROWS", 5_000)
    plantcept.write(field, path := tmp_path / f"field.{suffix}")
    parts = assert_same_as_read(path, 30_000, labels="stem=2,leaf=3+")
    assert len(parts) > 2 and max(map(len, parts)) <= 50_000


def test_text_without_a_header_and_formats_without_chunks(field, tmp_path):
    table = np.c_[field.coord, field.color * 255, field.fields["label"]][:40_000]
    np.savetxt(tmp_path / "field.xyz", table, "%.3f")
    np.save(tmp_path / "field.npy", table)
    assert len(assert_same_as_read(tmp_path / "field.xyz", 10_000, labels="stem=2,leaf=3+")) > 1
    assert len(assert_same_as_read(tmp_path / "field.npy", 10_000)) == 1


def test_a_dark_chunk_and_an_unused_dimension_are_judged_by_the_whole_file(field, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "SAMPLE_ROWS", 50)
    las = laspy.create(point_format=3)
    las.x, las.y, las.z = (field.coord[:3000] - field.coord[0]).T
    las.red = las.green = las.blue = np.where(np.arange(3000) == 2500, 60_000, 200)
    las.classification = np.arange(3000) == 1500
    las.write(tmp_path / "dusk.las")
    first = assert_same_as_read(tmp_path / "dusk.las", 1000)[0]
    assert first.color.max() < 0.01 and list(first.fields) == ["classification"]


@pytest.mark.parametrize("suffix", ["ply", "las", "laz"])
def test_a_cut_file_is_refused_before_any_chunk(field, tmp_path, suffix):
    plantcept.write(replace(field, fields={})[:5000], path := tmp_path / f"field.{suffix}")
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(PlantceptError, match=r"field\.\w+: is cut short"):
        Chunks(path, rows=1000)


def test_files_as_real_tools_write_them(real_data):
    folders = [real_data / "formats" / name for name in ("las", "ply", "text")]
    for path in (path for folder in folders for path in folder.iterdir()):
        assert_same_as_read(path, 700)
