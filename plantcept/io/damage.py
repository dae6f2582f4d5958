"""How the binary readers say that a file is not what it claims to be."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from plantcept.errors import PlantceptError
from plantcept.io.limits import check_size


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Turn whatever a library raises about bad bytes into one line. Their parsers raise nearly every type."""
    try:
        yield
    except (PlantceptError, PermissionError, FileNotFoundError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        raise PlantceptError("does not fit in memory; thin it or split it") from None
    except BaseException as error:  # a panic in Rust is no `Exception`
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        cause = "".join(filter(str.isprintable, cause))[:120]
        raise PlantceptError(f"is damaged or cut short: {what} cannot be read ({cause})") from None


def check_count(points: int) -> None:
    if points <= 0:
        raise PlantceptError("holds no points")
    check_size(points)


def check_length(points: int, needed: int, found: int, slack: int = 0) -> None:
    """Compare the bytes that the announced points need with those that are there. `slack` more are harmless."""
    claim = f"its header announces {points} points in {needed} bytes, but {max(found, 0)} follow"
    if found < needed:
        raise PlantceptError(f"is cut short: {claim}")
    if found > needed + slack:
        raise PlantceptError(f"is damaged: {claim}")
