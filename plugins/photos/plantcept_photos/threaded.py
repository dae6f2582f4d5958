"""Works through photos on every core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba
from tqdm import tqdm

from plantcept.console import is_quiet

Result = TypeVar("Result")


def for_photos(
    work: Callable[[int], Result], numbers: Sequence[int], doing: str, threads: int | None = None
) -> Iterator[Result]:
    """The results in order, with a bar on a terminal. Photos not yet begun are dropped on an interrupt."""
    with ThreadPoolExecutor(threads or numba.config.NUMBA_NUM_THREADS) as pool:
        yield from bar(doing, len(numbers), "photo", pool.map(work, numbers))


def bar(doing: str, total: int, unit: str, items: Iterable | None = None) -> tqdm:
    return tqdm(items, doing, total, unit=unit, leave=False, delay=1, disable=is_quiet() or None)
