"""Writes a table as delimited text. Its words must be printable, and have no outer spaces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from plantcept.io.seal import seal
from plantcept.io.table import Table, row_slices
from plantcept.io.text.stamp import stamp
from plantcept.labels.columns import holds_words

_ROWS_PER_WRITE = 1 << 16
_UNSAFE_IN_NAMES = re.compile(r"""^[-=+@(\[]|[\s,;|"]""")
# A spreadsheet runs a cell that starts so. Opened with another separator, a cell starts inside a word.
_CELL_START, _FORMULA = r"(^|[,;])", r"""(?=['" ]*+[-=+@])"""


def write_text(table: Table, file: BinaryIO, suffix: str) -> None:
    """Write a header, a comment with the unit, up axis and coordinate system, then one point a line."""
    separator = "," if suffix == ".csv" else " "
    # Words go last, where their spaces and commas cannot shift a number for a reader that knows no quotes.
    columns = dict(sorted(table.columns.items(), key=lambda item: holds_words(item[1])))
    names = [_UNSAFE_IN_NAMES.sub(lambda sign: "%" + sign[0].encode().hex("%"), name) for name in columns]
    # CloudCompare takes its names from the first line, and skips the lines that start with //.
    header = f"{'' if suffix == '.csv' else '//'}{separator.join(names)}\n".encode()
    words = " ".join(name for name, values in zip(names, columns.values(), strict=True) if holds_words(values))
    facts = {"unit": table.unit, "up": table.up, "crs": table.crs, "words": words}

    file.write(header + stamp(facts))
    file.writelines(_format(list(columns.values()), separator))
    seal(file)


def unguard(words: np.ndarray) -> np.ndarray:
    """Take off the apostrophes that keep written words from being run as formulas."""
    distinct, rows = np.unique(words, return_inverse=True)
    return np.array([re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", word) for word in distinct.tolist()], str)[rows]


def _format(columns: list[np.ndarray], separator: str) -> Iterator[bytes]:
    """Arrow prints the fewest digits that read back as the same number, and quotes every string."""
    import pyarrow as pa
    from pyarrow import csv

    options = csv.WriteOptions(include_header=False, delimiter=separator, batch_size=8192)
    for rows in row_slices(len(columns[0]), _ROWS_PER_WRITE):
        arrays = [pa.array(_printable(values[rows])) for values in columns]
        sink = pa.BufferOutputStream()
        csv.write_csv(pa.table(arrays, names=[""] * len(arrays)), sink, options)
        yield sink.getvalue().to_pybytes()


def _printable(values: np.ndarray) -> np.ndarray | list[str]:
    if holds_words(values):
        words = values.tolist()
        safe = {word: re.sub(_CELL_START + _FORMULA, r"\1'", word) for word in {*words}}
        return [safe[word] for word in words]
    if values.dtype.kind == "f":
        return values.astype(np.float32 if values.itemsize <= 4 else np.float64)
    return values.astype(np.uint8 if values.dtype.kind == "b" else values.dtype.newbyteorder("="))
