"""What plantcept tells its user. `logging.getLogger("plantcept").setLevel("WARNING")` quietens it."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")

_MOST_LISTED = 6


class _BesideProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm  # here and below, since reading a file should not wait for it

        if record.levelno < logging.WARNING:
            tqdm.write(record.getMessage(), file=sys.stdout)
            sys.stdout.flush()
        else:
            tqdm.write(f"warning: {record.getMessage()}", file=sys.stderr)


log = logging.getLogger("plantcept")
log.addHandler(_BesideProgressBars())
log.setLevel(log.level or logging.INFO)


def is_quiet() -> bool:
    return not log.isEnabledFor(logging.INFO)


def progress(items: Sequence[Item], doing: str) -> Iterable[Item]:
    """A bar for slow loops, on a terminal only."""
    from tqdm import tqdm

    return tqdm(items, desc=doing, unit="scan", leave=False, delay=1, disable=is_quiet() or None)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
