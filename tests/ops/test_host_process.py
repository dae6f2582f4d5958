"""plantcept as a library in someone else's program."""

import os
import platform
import subprocess
import sys
from unittest.mock import Mock

import pytest

from plantcept import own_process
from plantcept.ops.runtime import memory

FORKING = """
import multiprocessing, sys, plantcept

def organs(_):
    return len(set(plantcept.Segmenter.load(device="cpu")(plantcept.read(sys.argv[1])).cloud.instance))

first = organs(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(first, *pool.map_async(organs, range(2)).get(120), organs(0))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_pool_that_is_forked_after_the_network_has_run_can_run_it(seedling, save, tmp_path):
    command = [sys.executable, "-c", FORKING, save(seedling(1), tmp_path / "a.txt")]
    threads = dict.fromkeys(("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "2")
    counts = subprocess.run(command, env=os.environ | threads, capture_output=True, check=True).stdout.split()
    assert counts == [counts[0]] * 4 and int(counts[0]) > 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
def test_only_our_own_processes_change_malloc(monkeypatch):
    monkeypatch.setattr(memory, "ctypes", ctypes := Mock())
    monkeypatch.setattr(own_process, "_is_claimed", False)
    with memory.reused_memory():
        assert not ctypes.mock_calls
    own_process.claim()
    with memory.reused_memory():
        assert ctypes.CDLL().mallopt.called
