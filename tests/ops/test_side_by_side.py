import sys
import threading
import time

import numba
import pytest
import torch

from plantcept.ops.runtime.thread_pool import for_each


@pytest.mark.parametrize("limit", ["torch", "OMP_NUM_THREADS", "numba"])
def test_each_limit_on_threads_holds(limit, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1 if limit == "numba" else 4)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1 if limit == "torch" else 4)
    if limit == "OMP_NUM_THREADS":
        monkeypatch.setenv(limit, "1")
        monkeypatch.delitem(sys.modules, "torch")
    threads = []

    def work(_):
        time.sleep(0.005)  # a pool starts another thread only while the first is busy
        threads.append(threading.get_ident())

    for_each(range(4), work)
    assert len(threads) == 4 and len(set(threads)) == 1
