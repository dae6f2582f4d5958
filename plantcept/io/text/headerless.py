"""Names the columns of a text file that has no header, from their values.

Whatever could be a label keeps its `column_N` name: a missed colour costs little, but a label that reaches a
network as a feature spoils every score.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.columns import counts_rows
from plantcept.io.table import Table

_SAMPLE_ROWS = 20_000
_ENOUGH_ROWS = 20  # for a pattern in a column to be no accident
_DIMMEST_CHANNEL = 32  # class ids stay below this; the brightest value of a colour channel does not


@np.errstate(all="ignore")
def guess_names(table: Table, reserved: Container[str | None], intensity_first: bool) -> Table:
    """`reserved` columns hold labels. `intensity_first`: the format's order is x y z intensity r g b."""
    names = list(table.columns)
    columns = list(table.columns.values())
    is_numeric = [values.dtype.kind in "biuf" for values in columns]
    first = next((position for position, name in enumerate(names) if is_numeric[position] and name not in reserved), 0)
    if sum(is_numeric[first : first + 3]) < 3:
        raise PlantceptError("has no three columns of numbers side by side; add a header that names x, y and z")
    rows = np.flatnonzero(np.isfinite(columns[first]))
    rows = rows[:: len(rows) // _SAMPLE_ROWS + 1]
    sample = np.full((len(rows), len(names)), np.nan)
    for position in np.flatnonzero(is_numeric):
        sample[:, position] = columns[position][rows]

    is_followed = sum(is_numeric[first : first + 4]) == 4 and names[first + 3] not in reserved
    start = first + (is_followed and _starts_with_index(columns[first], sample[:, first:], names[first]))
    guessed = dict(zip(names[start : start + 3], "xyz", strict=True))

    def is_free(position: int) -> bool:
        return start + 3 <= position < len(names) and names[position] not in guessed and names[position] not in reserved

    def triples(test: Callable[[np.ndarray], bool]) -> list[int]:
        free = (at for at in range(len(names)) if all(map(is_free, range(at, at + 3))))
        blocks = ((at, sample[:, at : at + 3]) for at in free)
        finite = ((at, block[np.isfinite(block).all(axis=1)]) for at, block in blocks)
        return [at for at, block in finite if len(block) and test(block)]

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


def _starts_with_index(first: np.ndarray, sample: np.ndarray, name: str) -> bool:
    """Whether the first of four or more columns numbers the points, so that the next three are the coordinates."""
    if len(sample) < 3 or _has_fractions(sample[:, 0]):
        return False
    is_long = len(sample) >= _ENOUGH_ROWS
    if is_long and counts_rows(first):
        return True
    if not _has_fractions(sample[:, 3]):
        return False
    if (first[1:] > first[:-1]).all():
        return True
    if not (is_long and _has_fractions(sample[:, 1]) and _has_fractions(sample[:, 2])):
        return False
    if len(np.unique(sample[:, 0])) == len(sample):
        return True
    if sample.shape[1] >= 6 and (_is_normal(sample[:, 3:6]) or _is_color(sample[:, 3:6])):
        return False
    number = name.removeprefix("column_")
    raise PlantceptError(
        f"column {number} holds whole numbers and the next three hold fractions, so it may be x or a label; "
        f"add a header that names x, y and z, or column={number} to --labels"
    )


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
