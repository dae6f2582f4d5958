"""Lets a process that is forked after our kernels have run use them too.

GNU OpenMP's threads do not survive a fork. torch would wait for them for ever, and numba would end the process.
"""

from __future__ import annotations

import ctypes
import sys

import numba


def go_on_with_one_thread() -> None:
    """Call in the child. One thread needs no OpenMP pool, and suits a process that is one of many."""
    if (pool := sys.modules.get("numba.np.ufunc.omppool")) is None:
        return
    # numba allows parallel kernels only in the process that last launched its pool.
    ctypes.CFUNCTYPE(None, ctypes.c_int)(pool.launch_threads)(1)
    numba.set_num_threads(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
