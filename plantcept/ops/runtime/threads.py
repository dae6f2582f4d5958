"""One thread budget for torch and numba."""

from __future__ import annotations

import numba
import torch


def share_threads() -> int:
    """Give numba as many threads as torch has, and return that number."""
    threads = torch.get_num_threads()
    shared = min(threads, numba.config.NUMBA_NUM_THREADS)
    if numba.get_num_threads() != shared:
        numba.set_num_threads(shared)
    # Starting numba's pool resets the OpenMP setting that torch reads.
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    return shared
