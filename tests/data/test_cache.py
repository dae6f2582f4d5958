import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import pytest

import plantcept
import plantcept.io
from plantcept import PlantceptError, read
from plantcept.data import cache
from plantcept.data.cache import read_cached

LABELS = "stem=0,leaf=1+"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTCEPT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_SMALLEST_BYTES", 1000)
    return tmp_path / "cache" / "scans"


@pytest.fixture
def parses(folder, monkeypatch):
    calls = []
    monkeypatch.setattr(plantcept.io, "read", lambda path, **options: calls.append(path) or read(path, **options))
    return calls


def write(path, number_format="%.6f", scale=100, seed=0):
    rng = np.random.default_rng(seed)
    table = np.c_[rng.normal(0, scale, (2000, 3)), rng.integers(0, 256, (2000, 3)), rng.integers(0, 9, 2000)]
    table[5:9, 0] = np.nan, -0.0, np.inf, 1e30
    np.savetxt(path, table, [number_format] * 3 + ["%d"] * 4, header="x y z red green blue label")
    return path


@pytest.fixture
def scan(tmp_path):
    return write(tmp_path / "a.1.txt")


def bits(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, plantcept.Cloud):
        return [bits(getattr(value, each.name)) for each in fields(value)]
    return [(name, bits(each)) for name, each in value.items()] if isinstance(value, dict) else value


@pytest.mark.parametrize("number_format", ["%.6f", "%.17g", "%.0f", "%g", "%.10f"])
@pytest.mark.parametrize("scale", [1e-3, 100, 5e6])
def test_parses_once_and_loses_no_bit(tmp_path, parses, number_format, scale):
    scan = write(tmp_path / "a.txt", number_format, scale)
    expected = bits(read(scan, labels=LABELS, unit="mm"))
    assert [bits(read_cached(scan, labels=LABELS, unit="mm")) for _ in range(2)] == [expected] * 2
    assert len(parses) == 1
    read_cached(scan, labels=LABELS, unit="mm").coord[0] = 0


def test_columns_of_words_are_kept(tmp_path, parses):
    rows = (f"{row / 7},{row},1.5,{['leaf', 'stem'][row % 2]}\n" for row in range(200))
    (scan := tmp_path / "a.csv").write_text("x,y,z,label\n" + "".join(rows))
    assert bits(read_cached(scan)) == bits(read_cached(scan)) == bits(read(scan))
    assert len(parses) == 1


def test_an_entry_is_much_smaller_than_the_text(scan, folder):
    read_cached(scan)
    (entry,) = folder.iterdir()
    assert entry.stat().st_size < 0.45 * scan.stat().st_size


@pytest.mark.parametrize("is_old", [False, True])
def test_a_change_that_keeps_size_and_time_is_noticed_and_replaces_the_entry(scan, folder, monkeypatch, is_old):
    monkeypatch.setattr(cache, "_CLOCK_TICK", -1 if is_old else 1e9)
    before, status = read_cached(scan), scan.stat()
    while is_old and scan.stat().st_ctime_ns == status.st_ctime_ns:
        scan.touch()
    scan.write_bytes(scan.read_bytes().replace(b" 8\n", b" 7\n"))
    os.utime(scan, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert bits(before) != bits(read_cached(scan)) == bits(read(scan))
    assert len(list(folder.iterdir())) == 1


def test_other_options_and_another_reader_are_noticed_but_a_touch_is_not(scan, parses, monkeypatch):
    assert read_cached(scan).segment is None
    scan.touch()
    read_cached(scan, labels=None)
    assert len(parses) == 1
    assert read_cached(scan, labels="leaf=0+").classes != read_cached(scan, labels=LABELS).classes
    monkeypatch.setattr(cache, "_reader_version", lambda: 0)
    read_cached(scan)
    assert len(parses) == 4


def test_any_damage_is_repaired(scan, folder, parses):
    expected = bits(read_cached(scan))
    (entry,) = folder.iterdir()
    good = entry.read_bytes()
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(0, len(good), len(good) // 12)]
    for count, damaged in enumerate([b"", bytes(4), good[:-9], *flipped], start=2):
        entry.write_bytes(damaged)
        assert bits(read_cached(scan)) == bits(read_cached(scan)) == expected
        assert len(parses) == count


def test_concurrent_readers_agree(scan, folder):
    with ThreadPoolExecutor(4) as pool:
        assert list(map(bits, pool.map(read_cached, [scan] * 12))) == [bits(read(scan))] * 12


def test_leftovers_deleted_scans_and_the_least_used_go(tmp_path, folder, parses, monkeypatch):
    unused, used, deleted, new = (write(tmp_path / f"{name}.txt") for name in "abcd")
    for each in (unused, used, deleted):
        read_cached(each)
    (folder / ".a.cloud.1.partial").touch()
    (folder / "notes.txt").touch()
    for entry in folder.iterdir():
        os.utime(entry, (0, 0))
    read_cached(used)
    read_cached(deleted)
    deleted.unlink()
    monkeypatch.setattr(cache, "_BUDGET_BYTES", 1.5 * next(folder.glob("*.cloud")).stat().st_size)
    cache._prune.cache_clear()
    read_cached(new)
    read_cached(used)
    assert sorted(path.suffix for path in folder.iterdir()) == [".cloud", ".cloud", ".txt"]
    assert parses == [unused, used, deleted, new]


def test_works_on_when_it_cannot_write(scan, folder, caplog):
    folder.parent.touch()
    assert bits(read_cached(scan)) == bits(read_cached(scan)) == bits(read(scan))
    assert caplog.text.count("PLANTCEPT_CACHE") == 1


def test_small_and_missing_files_are_left_to_the_reader(tmp_path, folder):
    (tmp_path / "small.txt").write_text("1 2 3\n")
    assert len(read_cached(tmp_path / "small.txt")) == 1 and not folder.exists()
    with pytest.raises(PlantceptError, match=r"missing\.txt"):
        read_cached(tmp_path / "missing.txt")
