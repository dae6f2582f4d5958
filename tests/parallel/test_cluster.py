import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

import plantcept
from plantcept import PlantceptError
from plantcept.cli import main
from plantcept.parallel import cluster as clusters
from plantcept.parallel.workers import open_workers

distributed = pytest.importorskip("distributed")

LABELS = "stem=2,leaf=3+"


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "memory_limit": None}
    # Dask sets OMP_NUM_THREADS in this process too, which later tests' processes would inherit.
    with patch.dict(os.environ), distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_a_killed_worker_changes_nothing_in_the_table(series, address, tmp_path, monkeypatch, busy_workers, capsys):
    def kill_a_busy_worker():
        for _ in range(3000):
            if busy := busy_workers():
                return busy[0].parent().kill()
            time.sleep(0.02)
        raise AssertionError("no worker got busy")

    monkeypatch.chdir(tmp_path)  # where the workers were not started
    words = ["measure", str(series), "--labels", LABELS, "--unit", "mm", "--out"]
    with ThreadPoolExecutor(1) as thread:
        killed = thread.submit(kill_a_busy_worker)
        assert main([*words, "spread", "--cluster", address]) == 0
        killed.result()
    assert main([*words, "serial"]) == 0
    assert (tmp_path / "spread" / "traits.csv").read_bytes() == (tmp_path / "serial" / "traits.csv").read_bytes()
    capsys.readouterr()
    assert main([*words, "spread"]) == 0
    assert "6 scans skipped" in capsys.readouterr().out
    assert {path.name for path in (tmp_path / "spread").iterdir()} == {p.name for p in (tmp_path / "serial").iterdir()}


def test_segment_writes_the_serial_files_and_names_a_bad_scan(series, brief, address, tmp_path, busy_workers):
    (bad := tmp_path / "bad.ply").touch()
    inputs = [series / "plant0_D02.txt", bad, series / "plant1_D02.txt"]
    with pytest.raises(PlantceptError, match=r"1 of 3 scans failed:\n.*bad.ply: the file is empty") as raised:
        plantcept.segment(inputs, weights=brief, device="cpu", out=tmp_path / "spread", cluster=address)
    serial = plantcept.segment(inputs[::2], weights=brief, device="cpu", out=tmp_path / "serial")
    for ours, theirs in zip(map(plantcept.read, raised.value.result), map(plantcept.read, serial), strict=True):
        assert (ours.segment == theirs.segment).all() and (ours.instance == theirs.instance).all()
    assert not busy_workers()


def test_a_benchmark_row_runs_on_the_cluster(series, address, tmp_path):
    (record,) = plantcept.benchmark(series, labels=LABELS, model="k-means", out=tmp_path, cluster=address).records
    assert not record["error"] and 0 < record["test_miou"] <= 1
    assert "1 thread, on a cluster" in (tmp_path / "benchmark.md").read_text("utf-8")


def test_a_hung_row_fails_with_its_cause(series, tmp_path, busy_workers):
    (failure,) = plantcept.benchmark(series, labels=LABELS, model="k-means", out=tmp_path, patience=0.001).failures
    assert "no progress for 0.001 minutes" in failure and not busy_workers()


def test_workers_must_see_the_same_files_and_packages(address, tmp_path, install):
    with open_workers(1, address, tmp_path) as workers, pytest.raises(PlantceptError, match="does not see"):
        (marker,) = tmp_path.glob(".cluster-*")
        marker.rename(tmp_path / "elsewhere")
        try:
            list(workers.each(abs, [1]))
        finally:
            (tmp_path / "elsewhere").rename(marker)
    install("plantcept-tall", "", {"traits": {"tallness": "Tall"}})
    with open_workers(1, address, tmp_path) as workers, pytest.raises(PlantceptError, match=r"has plantcept-tall 1\.0"):
        list(workers.each(abs, [1]))


def test_an_address_without_a_scheduler_is_named(series, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed, pytest.raises(PlantceptError, match="no Dask scheduler answers at tcp://127"):
        closed.bind(("127.0.0.1", 0))
        plantcept.measure(series, labels=LABELS, out=tmp_path, cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
