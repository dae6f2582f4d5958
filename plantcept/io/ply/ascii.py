"""Reads the vertices of an ASCII PLY file, and checks that its elements fill it."""

from __future__ import annotations

from functools import partial
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.ply.header import Element, Header
from plantcept.io.text.blocks import Block, Lines, read_blocks
from plantcept.io.text.rows import parse_rows


def read_ascii(file: BinaryIO, header: Header, vertex: Element, until: Element | None = None) -> list[np.ndarray]:
    """One array for each of the vertex's single values. Its lists, and the elements from `until` on, are left out."""
    for element in header.before(until):
        if element is vertex:
            columns = parse_rows(file, vertex.count, len(vertex.scalars), partial(_drop_lists, vertex))
        else:
            skip_lines(file, element)
    if until is None and any(block.data.strip(b" \t\r\n\0\x1a") for block in read_blocks(file, file.tell())):
        raise PlantceptError(f"is damaged: it has more lines than its header announces ({vertex.count} points)")
    return [_narrow(column, each.dtype) for column, each in zip(columns, vertex.scalars, strict=True)]


def skip_lines(file: BinaryIO, element: Element) -> None:
    if element.properties and element.count:
        shortfall = f"its header announces {element.count} of {element.name[:40]!r}, but it holds {{}}"
        for _ in Lines(file, file.tell()).take(element.count, shortfall):
            pass


def _drop_lists(vertex: Element, block: Block) -> Block:
    if not vertex.has_lists:
        return block
    lists = [position for position, each in enumerate(vertex.properties) if each.item_size]
    positions = [position - dropped for dropped, position in enumerate(lists)]  # once the earlier lists are gone
    lines = []
    for index, line in enumerate(block.data.splitlines()):
        cells = line.split()
        for position in positions if cells else ():
            length = b"".join(cells[position : position + 1])
            if not (length.isdigit() and len(length) < 10 and position + int(length) < len(cells)):
                raise PlantceptError(f"{block.place(index)} has a list that is damaged or cut short")
            del cells[position : position + 1 + int(length)]
        lines.append(b" ".join(cells) + b"\n")
    return block._replace(data=b"".join(lines))


def _narrow(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Integers take their declared type if they fit it. Decimals keep every digit that was written."""
    if dtype.kind == "f":
        return values
    with np.errstate(invalid="ignore"):
        narrowed = values.astype(dtype)
    return narrowed if (narrowed == values).all() else values
