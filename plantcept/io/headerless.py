"""Names the columns of a text file that has no header, from their values.

Whatever could be a label keeps its `column_N` name: a missed colour costs little, but a label that reaches a
network as a feature spoils every score.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np

from plantcept.io.table import Table

_SAMPLE_ROWS = 20_000
_DIMMEST_CHANNEL = 32  # class ids stay below this; the brightest value of a colour channel does not


def guess_names(table: Table, reserved: Container[str | None], intensity_first: bool) -> Table:
    """`reserved` columns hold labels. `intensity_first`: the format's order is x y z intensity r g b."""
    names = list(table.columns)
    columns = list(table.columns.values())
    start = int(_starts_with_index(columns))
    guessed = dict(zip(names[start : start + 3], "xyz", strict=True))

    rows = np.flatnonzero(np.isfinite(columns[start]))
    rows = rows[:: len(rows) // _SAMPLE_ROWS + 1]
    sample = np.stack([values[rows] for values in columns], axis=1)

    def is_free(position: int) -> bool:
        return start < position < len(names) and names[position] not in guessed and names[position] not in reserved

    def triples(test: Callable[[np.ndarray], bool]) -> list[int]:
        free = (first for first in range(len(names)) if all(map(is_free, range(first, first + 3))))
        blocks = ((first, sample[:, first : first + 3]) for first in free)
        finite = ((first, block[np.isfinite(block).all(axis=1)]) for first, block in blocks)
        return [first for first, block in finite if len(block) and test(block)]

    if normals := triples(_is_normal):
        guessed.update(zip(names[normals[0] :], ("nx", "ny", "nz"), strict=False))

    colors = triples(_is_color)
    if intensity_first and start + 4 in colors and is_free(start + 3):
        colors = [start + 4]
        guessed[names[start + 3]] = "intensity"
    elif colors and is_free(colors[0] + 3) and (sample[:, colors[0] + 3] == 255).all():
        colors = colors[:1]
        guessed[names[colors[0] + 3]] = "alpha"
    if len(colors) == 1:
        guessed.update(zip(names[colors[0] :], ("red", "green", "blue"), strict=False))
    return replace(table, columns={guessed.get(name, name): table.columns[name] for name in names}, named=True)


def _starts_with_index(columns: list[np.ndarray]) -> bool:
    """Whether rising whole numbers come first, and the fourth column looks like a z."""
    first = columns[0]
    if len(columns) < 4 or len(first) < 3:
        return False
    return bool((first[1:] > first[:-1]).all()) and not _has_fractions(first) and _has_fractions(columns[3])


def _is_normal(block: np.ndarray) -> bool:
    length = np.hypot.reduce(block, axis=1)
    is_unit = np.abs(length - 1) < 0.02
    is_one_hot = np.isin(block, (0, 1)).all()
    return bool(is_unit.mean() > 0.5 and (is_unit | (length == 0)).all() and not is_one_hot)


def _is_color(block: np.ndarray) -> bool:
    if block.min() < 0:
        return False
    if block.max() <= 1:
        return all(map(_has_fractions, block.T))
    if block.max() > 65535 or _has_fractions(block):
        return False
    is_one_color = (block == block[0]).all()
    return bool((block.max() if is_one_color else block.max(axis=0).min()) >= _DIMMEST_CHANNEL)


def _has_fractions(values: np.ndarray) -> bool:
    return bool((values > np.floor(values)).any())
