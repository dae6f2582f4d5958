"""Spreads calls that release the GIL over numba's share of the threads, without starting its pool."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Part = TypeVar("Part")


def for_each(parts: Iterable[Part], work: Callable[[Part], object]) -> None:
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        list(pool.map(work, parts))
