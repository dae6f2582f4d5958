"""Keeps CloudCompare from taking a scan's fields for its colour or normals, and undoes that on reading."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from plantcept.io.table import Columns, Table, free_name

# CloudCompare looks for these anywhere in a name, and takes the first field that has one.
_SPELLINGS = {"red": "r%65d", "green": "gr%65en", "blue": "b%6cue", "nx": "n%78", "ny": "n%79", "nz": "n%7a"}
_SPACER, _SPACER_VALUE = re.compile(r"spacer_\d+"), 999
_FIRST_ROWS = 10  # it guesses from the first rows of a text file


def disguised(name: str, present: Collection[str]) -> str:
    """The name with a letter percent-quoted in each colour or normal that is not among the `present` columns."""
    for word, spelling in _SPELLINGS.items():
        name = name if word in present else name.replace(word, spelling)
    return name


def with_own_names(table: Table) -> Table:
    columns: Columns = {}
    for name, values in table.columns.items():
        for word, spelling in reversed(_SPELLINGS.items()):
            name = name.replace(spelling, word)
        columns[free_name(name, columns)] = values
    return replace(table, columns=columns)


def with_spacers(fields: Columns, present: Collection[str]) -> Columns:
    """In text, three small whole numbers in a row pass for a colour, and three within 1 of zero for a normal."""
    spaced: Columns = {}
    looks: list[set[str]] = []
    for name, values in fields.items():
        looks.append(_looks_like(values[:_FIRST_ROWS]) - {*present})
        if len(looks) >= 3 and set.intersection(*looks[-3:]):
            spaced[f"spacer_{len(spaced)}"] = np.broadcast_to(np.int16(_SPACER_VALUE), len(values))
            del looks[:-1]
        spaced[name] = values
    return spaced


def without_spacers(columns: Columns) -> Columns:
    return {
        name: each for name, each in columns.items() if not (_SPACER.fullmatch(name) and np.all(each == _SPACER_VALUE))
    }


@np.errstate(invalid="ignore")
def _looks_like(values: np.ndarray) -> set[str]:
    if values.dtype.kind not in "biuf":
        return set()
    values = values.astype(np.float64)
    tests = {"red": (np.abs(values) > 255) | (np.abs(values - np.rint(values)) > 0), "nx": np.abs(values) > 1}
    return {name for name, is_unfit in tests.items() if not is_unfit.any()}
