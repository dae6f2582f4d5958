"""Spells the names of fields so that CloudCompare does not take them for colours or normals."""

from __future__ import annotations

from dataclasses import replace

from plantcept.io.table import Table, free_name

# CloudCompare looks for these anywhere in a name. One letter of each is percent-quoted.
_SPELLINGS = {"red": "r%65d", "green": "gr%65en", "blue": "b%6cue", "nx": "n%78", "ny": "n%79", "nz": "n%7a"}


def disguised(name: str) -> str:
    for word, spelling in _SPELLINGS.items():
        name = name.replace(word, spelling)
    return name


def undisguised(name: str) -> str:
    for word, spelling in reversed(_SPELLINGS.items()):
        name = name.replace(spelling, word)
    return name


def with_own_names(table: Table) -> Table:
    columns: dict = {}
    for name, values in table.columns.items():
        columns[free_name(undisguised(name), columns)] = values
    return replace(table, columns=columns)
