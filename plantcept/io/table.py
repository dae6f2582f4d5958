"""What every format is parsed into, before any column is given a meaning."""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from plantcept.cloud import Mesh
from plantcept.errors import PlantceptError

Columns = dict[str, np.ndarray]

_ROWS_PER_SLICE = 1 << 18
_WIDEST_FIELD = 4096


@dataclass(frozen=True)
class Table:
    """A file's columns in the file's order, and what it says about them."""

    columns: dict[str, np.ndarray]
    named: bool = True  # False: the file has no header, and the names are `column_1`, `column_2`, ...
    unit: str | None = None
    up: str | None = None
    crs: str | None = None
    padding: tuple[tuple[str, ...], ...] = ()  # groups of columns that every such file has, and are zero if unused
    mesh: Mesh | None = None  # the faces between the rows

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def without_padding(self) -> Table:
        unused = {
            name for group in self.padding if not any(self.columns[each].any() for each in group) for name in group
        }
        return replace(
            self, columns={name: each for name, each in self.columns.items() if name not in unused}, padding=()
        )


def plain_name(name: str) -> str:
    """One spelling for `Point Source ID`, `Point_Source_ID` and `scalar_Point_Source_ID`."""
    # "Scalar field" is itself a name: CloudCompare's default one.
    return re.sub(r"^(scalar_)+(?!field($|_#))(?=.)", "", "_".join(name.lower().split()))


def free_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name = f"input_{name}"
    return name


def name_columns(names: Iterable[str], columns: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """Give each column a plain name that no other has. One without a name is called by its position."""
    named: dict[str, np.ndarray] = {}
    for position, (name, values) in enumerate(zip(names, columns, strict=True), start=1):
        named[free_name(plain_name(name) or f"column_{position}", named)] = values
    return named


def flat_columns(fields: Iterable[tuple[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Like `name_columns`, but a field with several values for each point becomes `name_0`, `name_1`, ..."""
    names, columns = [], []
    for name, values in fields:
        width = math.prod(values.shape[1:])
        if width > _WIDEST_FIELD:
            raise PlantceptError(f"{name!r} has {width} values for each point, and the limit is {_WIDEST_FIELD}")
        names += [name] if width == 1 else [f"{name}_{position}" for position in range(width)]
        columns += list(values.reshape(len(values), width).T)
    return name_columns(names, columns)


def row_slices(count: int, rows: int = _ROWS_PER_SLICE) -> Iterator[slice]:
    """Slices that cover `count` rows. By default, they are so short that a copy of one takes little memory."""
    return (slice(start, min(start + rows, count)) for start in range(0, count, rows))
