"""Parses and writes the vertices of a PLY file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.table import Table, name_columns

_TYPE_NAMES = {
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "float32": "float",
    "float64": "double",
}
_DTYPES = {name: np.dtype(sized) for sized, short in _TYPE_NAMES.items() for name in (sized, short)} | {
    name: np.dtype(name)
    for name in ("int64", "uint64")  # not in the standard, but written by some tools
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_OPENING = "ply", "format binary_little_endian 1.0", "comment Written by plantcept"
_METADATA = ("unit", "up", "crs")
_LONGEST_HEADER_LINE = 65536
_ROWS_PER_WRITE = 1 << 18


@dataclass
class _Element:
    name: str
    count: int
    names: list[str] = field(default_factory=list)
    dtypes: list[np.dtype] = field(default_factory=list)  # for a list, the type of its length
    has_lists: bool = False

    @property
    def least_bytes(self) -> int:
        return self.count * sum(dtype.itemsize for dtype in self.dtypes)


@dataclass
class _Header:
    byte_order: str | None = None  # empty for ASCII
    elements: list[_Element] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)


def read_ply(path: Path) -> Table:
    with path.open("rb") as file:
        header = _read_header(file)
        vertex = next((element for element in header.elements if element.name == "vertex"), None)
        if vertex is None or vertex.least_bytes == 0:
            raise PlantceptError("holds no points")
        if "packed_position" in vertex.names:
            raise PlantceptError("is a compressed splat PLY, which cannot be read; export it uncompressed")
        if vertex.has_lists:
            raise PlantceptError("has lists inside its vertices, which cannot be read; save it without them")
        if header.byte_order:
            columns = _read_binary(file, header, vertex, path.stat().st_size - file.tell())
        else:
            columns = _read_ascii(file, header, vertex)
    return Table(name_columns(vertex.names, columns), True, *map(header.metadata.get, _METADATA))


def write_ply(table: Table, file: BinaryIO) -> None:
    columns = table.columns
    record = np.dtype([(name, _storage(name, values).newbyteorder("<")) for name, values in columns.items()])
    count = len(columns["x"])
    lines = [
        *_OPENING,
        *(f"comment plantcept {key} {json.dumps(value)}" for key in _METADATA if (value := getattr(table, key))),
        f"element vertex {count}",
        *(f"property {_TYPE_NAMES[record[name].name]} {name}" for name in columns),
        "end_header\n",
    ]
    file.write("\n".join(lines).encode("ascii"))
    for start in range(0, count, _ROWS_PER_WRITE):
        rows = slice(start, start + _ROWS_PER_WRITE)
        file.write(np.rec.fromarrays([values[rows] for values in columns.values()], dtype=record).tobytes())


def was_written_here(path: Path) -> bool:
    """Whether plantcept was the last to save this file. CloudCompare, for one, adds its own name."""
    with path.open("rb") as file:
        header = file.read(_LONGEST_HEADER_LINE).partition(b"end_header")[0].decode("latin-1").splitlines()
    ours = ("element vertex", "property", "comment plantcept")
    return tuple(line for line in header if not line.startswith(ours)) == _OPENING


def _storage(name: str, values: np.ndarray) -> np.dtype:
    """A PLY type that holds these values exactly."""
    if values.dtype.name in _TYPE_NAMES:
        return values.dtype
    if values.dtype.kind in "bf":
        return np.dtype(np.uint8 if values.dtype.kind == "b" else np.float64)
    if values.dtype.kind in "iu":
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest <= 2**53:
            return np.dtype(np.int32 if largest < 2**31 else np.float64)
    raise PlantceptError(f"PLY has no type that holds the {values.dtype} values of {name} exactly")


def _read_header(file: BinaryIO) -> _Header:
    lines = (
        line.decode("utf-8-sig", errors="replace").strip()
        for line in iter(lambda: file.readline(_LONGEST_HEADER_LINE), b"")
    )
    if next(filter(None, lines), "").lower() != "ply":
        raise PlantceptError("is not a PLY file: it does not start with 'ply'")
    header = _Header()
    for line in lines:
        if line == "end_header":
            if header.byte_order is None:
                raise PlantceptError("its header has no format line")
            return header
        try:
            _parse_header_line(line, header)
        except (KeyError, IndexError, ValueError):
            raise PlantceptError(f"its header is damaged at {line[:60]!r}") from None
    raise PlantceptError("is cut short: its header has no end_header")


def _parse_header_line(line: str, header: _Header) -> None:
    match line.split():
        case ["format", encoding, _]:
            header.byte_order = _BYTE_ORDERS[encoding]
        case ["element", name, count] if count.isdecimal():
            header.elements.append(_Element(name, int(count)))
        case ["property", "list", length_type, _, name]:
            header.elements[-1].names.append(name)
            header.elements[-1].dtypes.append(_DTYPES[length_type])
            header.elements[-1].has_lists = True
        case ["property", type_name, *words] if words:
            header.elements[-1].names.append(" ".join(words))
            header.elements[-1].dtypes.append(_DTYPES[type_name])
        case ["comment", "plantcept", key, _, *_] if key in _METADATA:
            header.metadata[key] = str(json.loads(line.split(maxsplit=3)[3]))
        case [] | ["comment" | "obj_info", *_]:
            pass
        case _:
            raise ValueError(line)


def _read_binary(file: BinaryIO, header: _Header, vertex: _Element, size: int) -> list[np.ndarray]:
    record = np.dtype([("", f"{header.byte_order}{dtype.str[1:]}") for dtype in vertex.dtypes])
    needed = sum(element.least_bytes for element in header.elements)
    claim = f"its header announces {vertex.count} points in at least {needed} bytes, but {size} follow"
    if size < needed:
        raise PlantceptError(f"is cut short: {claim}")
    if size >= needed + record.itemsize and not any(each.has_lists and each.count for each in header.elements):
        raise PlantceptError(f"is damaged: {claim}")
    before = header.elements[: header.elements.index(vertex)]
    if any(element.has_lists and element.count for element in before):
        raise PlantceptError("has lists before its vertices, which cannot be read; save the points alone")
    records = np.fromfile(file, record, vertex.count, offset=sum(element.least_bytes for element in before))
    return [records[name] for name in record.names or ()]


def _read_ascii(file: BinaryIO, header: _Header, vertex: _Element) -> list[np.ndarray]:
    lines = (line for line in file if line.strip())
    for element in header.elements:
        if element is vertex:
            values = _parse_vertices(_take(lines, element), len(vertex.names))
        else:
            for _ in _take(lines, element):
                pass
    if next(lines, None) is not None:
        raise PlantceptError(f"is damaged: it has more lines than its header announces ({vertex.count} points)")
    return [_narrow(column, dtype) for column, dtype in zip(values.T, vertex.dtypes, strict=True)]


def _take(lines: Iterator[bytes], element: _Element) -> Iterator[bytes]:
    for found in range(element.count):
        if (line := next(lines, None)) is None:
            raise PlantceptError(
                f"is cut short: its header announces {element.count} of {element.name}, but it holds {found}"
            )
        yield line


def _parse_vertices(lines: Iterator[bytes], width: int) -> np.ndarray:
    number, line = 0, b""

    def tracked() -> Iterator[bytes]:
        nonlocal number, line
        for line in lines:
            number += 1
            if len(line.split()) != width:
                raise ValueError(line)
            yield line.replace(b",", b".")  # some writers follow the locale

    try:
        return np.loadtxt(tracked(), comments=None, ndmin=2, encoding="latin-1")
    except PlantceptError:
        raise
    except ValueError:
        text = line.decode(errors="replace").strip()[:60]
        raise PlantceptError(f"point {number} is not {width} numbers: {text!r}") from None


def _narrow(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Integers take their declared type if they fit it. Decimals keep every digit that was written."""
    if dtype.kind == "f":
        return values
    with np.errstate(invalid="ignore"):
        narrowed = values.astype(dtype)
    return narrowed if (narrowed == values).all() else values
