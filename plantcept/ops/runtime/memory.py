"""Keeps freed memory in the process while it trains."""

from __future__ import annotations

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from plantcept import own_process

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # glibc's names for the options of `mallopt`


@contextmanager
def reused_memory() -> Iterator[None]:
    """glibc hands each large tensor back to the system, and the page faults of the next cost more than its sums.

    The settings cannot be read, and so not put back. Only our own processes change them.
    """
    if not own_process.is_claimed() or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_MAX, 65536)
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)
