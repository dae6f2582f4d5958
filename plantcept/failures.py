"""Lets a batch go on past a bad scan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from plantcept.errors import PlantceptError, ScansFailedError

_MOST_LISTED = 30


class Failures:
    """Collects one message for each scan that fails, to be raised together at the end."""

    def __init__(self, scans: int, messages: Iterable[str] = ()) -> None:
        self.scans = scans
        self.messages = list(messages)

    @contextmanager
    def caught(self, name: object = "", kind: type[PlantceptError] = PlantceptError) -> Iterator[None]:
        """Note an error of this kind, under the scan's name unless it starts with one, and go on."""
        try:
            yield
        except kind as error:
            self.messages.append(str(error) if str(name) in str(error) else f"{name}: {error}")
        except MemoryError:
            self.messages.append(f"{name}: there is not enough memory for it")

    def raise_any(self, result: object = None) -> None:
        if not self.messages:
            return
        heading = [f"{len(self.messages)} of {self.scans} scans failed:"] if self.scans > 1 else []
        rest = [f"and {more} more"] if (more := len(self.messages) - _MOST_LISTED) > 0 else []
        raise ScansFailedError("\n".join(heading + self.messages[:_MOST_LISTED] + rest), result)
