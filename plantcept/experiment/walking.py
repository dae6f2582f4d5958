"""Goes through a folder of the user's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path


def is_hidden(name: str) -> bool:
    """Of a file or folder that a system or a program left behind."""
    return name.startswith(".") or name == "__MACOSX"


def walk(
    root: Path, skip: Path | None = None, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Each folder once, even through links, with the names of its folders and files that are not hidden.

    A folder that is taken off its list is not entered. Neither is `skip`, unless it is the root.
    """
    visited = {skip.resolve()} - {root.resolve()} if skip else set()
    for folder, folders, files in os.walk(root, onerror=on_error, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        yield Path(folder), folders, [name for name in files if not is_hidden(name)]
