"""Spreads calls that release the GIL over the threads that are allowed, without starting numba's pool."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Part = TypeVar("Part")


def threads_allowed() -> int | None:
    return int(given) or None if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() else None


def for_each(parts: Iterable[Part], work: Callable[[Part], object]) -> None:
    most = numba.config.NUMBA_NUM_THREADS
    asked = getattr(sys.modules.get("torch"), "get_num_threads", threads_allowed)()  # many callers never load torch
    with ThreadPoolExecutor(min(most, asked or most)) as pool:
        list(pool.map(work, parts))
