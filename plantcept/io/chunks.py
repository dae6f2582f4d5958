"""Reads a scan that is larger than memory, one chunk of rows at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError, UnreadableError
from plantcept.io.formats import read_tables
from plantcept.io.reading import labelled, naming, unlabelled, with_names
from plantcept.io.table import Table
from plantcept.labels import parse_labels

SAMPLE_ROWS = 200_000
_WITNESSES = 4_000


class Chunks:
    """The rows of `read(path, ...)` as clouds of about `rows` each. It can be iterated any number of times.

    It reads the file through once at the start, so that damage shows at once. `count` is the number of rows, and
    `sample` a cloud of the rows that `sampled_rows` picks. LAS, LAZ, binary PLY and text are never in memory whole.
    Of a mesh it gives the vertices alone, without the colour of any texture.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        rows: int = 1_000_000,
        labels: str | None = None,
        unit: str | None = None,
        up: str | None = None,
    ) -> None:
        if rows < 1:
            raise PlantceptError(f"a chunk must have at least one row, not {rows}")
        self._path, self._rows, self._frame = Path(path), rows, (unit, up)
        with naming(self._path, UnreadableError):
            self.count, sample, extremes = _survey(self._tables())
        named, self._labels = with_names(self._path, sample, None if labels is None else parse_labels(labels))
        self._names = list(named.columns)
        # A column's meaning, such as the scale of colour, depends on all its rows. So each chunk is read with these.
        self._witnesses = _joined([_taken(sample, slice(None, None, len(sample) // _WITNESSES + 1)), extremes])
        self.sample = self._cloud(sample)

    def __iter__(self) -> Iterator[Cloud]:
        tables = self._tables()
        while True:
            with naming(self._path, UnreadableError):
                table = next(tables, None)
            if table is None:
                return
            yield self._cloud(table)

    def _tables(self) -> Iterator[Table]:
        for table in read_tables(self._path, self._rows):
            yield replace(table, mesh=None)

    def _cloud(self, table: Table) -> Cloud:
        whole = _joined([table, self._witnesses])
        whole = replace(whole, columns=dict(zip(self._names, whole.columns.values(), strict=True)))
        cloud = labelled(self._path, unlabelled(self._path, whole), self._labels, *self._frame)
        return cloud[: len(table)]


def sampled_rows(count: int) -> np.ndarray:
    """Up to about SAMPLE_ROWS rows of a scan."""
    return np.flatnonzero(are_drawn(np.arange(count), SAMPLE_ROWS / max(count, 1)))


def are_drawn(rows: np.ndarray, share: float) -> np.ndarray:
    """Which rows belong to a sample of this share. Row numbers are hashed, so that scan lines leave no pattern."""
    return (rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)) < share * 2**53


def _survey(tables: Iterator[Table]) -> tuple[int, Table, Table]:
    """The number of rows, a sample of them, and those in which some column has its least or greatest value."""
    count, rows, extremes = 0, np.empty(0, int), []
    sample: list[Table] = []
    for table in tables:
        own = np.arange(count, count := count + len(table))
        is_drawn = are_drawn(own, SAMPLE_ROWS / count)
        rows = np.append(rows, own[is_drawn])
        is_kept = are_drawn(rows, SAMPLE_ROWS / count)
        rows, sample = rows[is_kept], [_taken(_joined([*sample, _taken(table, is_drawn)]), is_kept)]
        extremes.append(_taken(table, np.concatenate([_extreme_rows(each) for each in table.columns.values()])))
    return count, sample[0], _joined(extremes)


def _extreme_rows(values: np.ndarray) -> list[np.intp]:
    if values.dtype.kind not in "biuf":
        return list(np.unique(values, return_index=True)[1][:_WITNESSES])
    values = np.nan_to_num(values) if values.dtype.kind == "f" else values
    return [values.argmin(), values.argmax()]


def _taken(table: Table, rows: np.ndarray | slice) -> Table:
    return replace(table, columns={name: values[rows] for name, values in table.columns.items()})


def _joined(tables: Sequence[Table]) -> Table:
    first = tables[0].columns
    kinds = [[(name, values.dtype.kind) for name, values in each.columns.items()] for each in tables]
    if any(each != kinds[0] for each in kinds):
        raise PlantceptError(
            "its columns change partway through, so it cannot be read in chunks; save it as LAZ or PLY"
        )
    return replace(tables[0], columns={name: np.concatenate([each.columns[name] for each in tables]) for name in first})
