import subprocess
import sys
import time
from importlib import import_module

import numpy as np
import pytest

import plantcept
from plantcept import PlantceptError
from plantcept.parallel import capacity
from plantcept.parallel.process import HungError, LostError
from plantcept.parallel.workers import open_workers
from plantcept.report.previews import Label
from plantcept.result_cache import runner
from plantcept.result_cache.packing import packed, unpacked
from plantcept.traits.records import Mark

OPTIONS = {"labels": "stem=2,leaf=3+", "unit": "mm"}
CHORES = """
import os, time
from pathlib import Path
from plantcept.parallel.process import heartbeat

def chore(path):
    with path.open("a") as file:
        print(os.getpid(), file=file)
    print("this is no part of the answer")
    if path.name == "always dies" or (path.name == "dies once" and len(path.read_text().split()) == 1):
        os._exit(3)
    if path.name == "bug":
        return 1 / 0
    for _ in range({"slow": 20, "hangs": 6000, "waits": 6000}.get(path.name, 0)):
        if path.name != "hangs":
            heartbeat()
        time.sleep(0.1)
    return path.name
"""


@pytest.fixture
def chore(install):
    install("chores", CHORES, {})
    return import_module("chores").chore


def test_each_call_is_answered_once_whatever_happens_to_its_process(chore, tmp_path, busy_workers):
    tries = {"slow": 1, "hangs": 1, "a": 1, "dies once": 2, "always dies": 2, "b": 1}
    with open_workers(3, None, tmp_path, patience=0.025) as workers:
        answers = [(path.name, each) for path, each in workers.each(chore, [tmp_path / name for name in tries])]
    assert sorted(name for name, _ in answers) == sorted(tries)
    failed = {name: type(each) for name, each in answers if each != name}
    assert failed == {"hangs": HungError, "always dies": LostError}
    assert {name: len((tmp_path / name).read_text().split()) for name in tries} == tries
    assert not busy_workers()


def test_a_bug_shows_its_traceback_and_stops_the_others(chore, tmp_path, busy_workers):
    with pytest.raises(ZeroDivisionError) as raised, open_workers(2, None, tmp_path) as two:
        list(two.each(chore, [tmp_path / "waits", tmp_path / "bug"]))
    assert "chores.py" in str(raised.value.__cause__) and not busy_workers()


def test_a_worker_that_has_used_tqdm_leaves_no_warning_behind():
    script = (
        "import tqdm, plantcept.parallel.workers as w\n"
        "with w.open_workers(1, None, None) as one: list(one.each(tqdm.tqdm.write, ['hello']))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == "hello\n"


def test_a_script_needs_no_guard_and_its_workers_end_with_it(chore, tmp_path):
    (tmp_path / "site" / "script.py").write_text(
        "import pathlib, chores, plantcept.parallel.workers as w\n"
        "print('begun', flush=True)\n"
        "with w.open_workers(1, None, None) as one: list(one.each(chores.chore, [pathlib.Path('waits')]))"
    )
    command, file = [sys.executable, "site/script.py"], tmp_path / "waits"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as script:
        while script.poll() is None and not (file.exists() and file.read_text()):
            time.sleep(0.02)
        script.kill()
        assert script.stdout.read().count(b"begun") == 1  # the pipe stays open for as long as the worker lives
    assert int(file.read_text()) != script.pid


def test_processes_start_once_they_pay_and_give_the_serial_table(series, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(capacity, "cores", lambda: 2)
    serial = plantcept.measure(series, out=tmp_path / "serial", **OPTIONS)
    assert "working in" not in capsys.readouterr().out
    monkeypatch.setattr(runner, "_SECONDS_PER_JOB", 1e-6)
    assert plantcept.measure(series, out=tmp_path / "spread", **OPTIONS) == serial
    assert "working in 2 processes" in capsys.readouterr().out
    for name in ("traits.csv", "report.html"):
        assert (tmp_path / "spread" / name).read_bytes() == (tmp_path / "serial" / name).read_bytes()


def test_the_limits_of_a_container_bound_the_processes(tmp_path, monkeypatch):
    (job := tmp_path / "slurm" / "job").mkdir(parents=True)
    (tmp_path / "own").write_text("0::/slurm/job\n")
    (job / "cpu.max").write_text("max 100000\n")
    (job.parent / "cpu.max").write_text("50000 100000\n")
    monkeypatch.setattr(capacity, "_CGROUPS", tmp_path)
    monkeypatch.setattr(capacity, "_OWN_CGROUP", tmp_path / "own")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert capacity.cores() == 1

    monkeypatch.setattr(capacity, "cores", lambda: 64)
    (job / "memory.max").write_text(str(capacity.psutil.Process().memory_info().rss + 1_800_000_000))
    (scan := tmp_path / "scan.laz").write_bytes(bytes(5_000_000))
    assert (capacity.affordable_jobs([tmp_path / "own"]), capacity.affordable_jobs([scan])) == (2, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"jobs": 0}, "--jobs must be"), ({"jobs": 2, "cluster": "a"}, "not both"), ({"cluster": ""}, "address")],
)
def test_mistakes_are_refused(series, tmp_path, options, message):
    for command in (plantcept.segment, plantcept.measure, plantcept.benchmark):
        with pytest.raises(PlantceptError, match=message):
            command(series, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_packing_keeps_every_bit_and_builds_only_the_named_types():
    rng = np.random.default_rng(0)
    value = [
        Mark("l\udcffeaf", np.int16(3), "width", rng.normal(size=(5, 3)).T),
        {"": (Label("stem"), np.float32(0.1), float("inf"), np.empty((0, 3), np.uint16), np.array(["a", "bc"]))},
    ]
    with np.printoptions(precision=17):
        assert repr(unpacked(packed(value), [Mark, Label])) == repr(value)
    with pytest.raises(KeyError, match="Mark"):
        unpacked(packed(value), [Label])
