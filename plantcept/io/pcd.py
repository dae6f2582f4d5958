"""Parses PCD files in their three encodings."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import lzf
import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.colors import RGB
from plantcept.io.damage import check_count, check_length, refusing_damage
from plantcept.io.table import Table, flat_columns
from plantcept.io.text.rows import parse_rows

_KEYWORDS = ("VERSION", "FIELDS", "COLUMNS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "VIEWPOINT", "POINTS", "DATA")
_PADDING = "_"
_PACKED_COLORS = ("rgb", "rgba")
_LONGEST_LINE = 65536
_TIGHTEST_LZF = 90  # three bytes stand for at most 264


@dataclass(frozen=True)
class _Field:
    name: str
    dtype: np.dtype
    width: int

    @property
    def size(self) -> int:
        return self.dtype.itemsize * self.width


def read_pcd(path: Path) -> Table:
    with path.open("rb") as file:
        with refusing_damage("its header"):
            header = _read_header(file)
            fields, count, encoding = _fields(header), _count(header), header["DATA"][0].lower()
        decoders = {"ascii": _read_ascii, "binary": _read_binary, "binary_compressed": _read_compressed}
        if encoding not in decoders:
            raise PlantceptError(f"its header is damaged: DATA is {encoding[:40]!r}, not {' or '.join(decoders)}")
        with refusing_damage("its points"):
            return Table(flat_columns(_unpack_colors(decoders[encoding](file, fields, count))))


def _read_header(file: BinaryIO) -> dict[str, list[str]]:
    header: dict[str, list[str]] = {}
    while "DATA" not in header:
        if not (line := file.readline(_LONGEST_LINE)):
            raise PlantceptError("is cut short: its header has no DATA line")
        keyword, *words = line.decode("utf-8-sig", errors="replace").split() or ["#"]
        if keyword.upper() in _KEYWORDS:
            header[keyword.upper()] = words
        elif not keyword.startswith("#"):
            raise PlantceptError(f"is damaged or no PCD file: its header has the line {line[:40]!r}")
    return header


def _fields(header: dict[str, list[str]]) -> list[_Field]:
    names = header.get("FIELDS") or header.get("COLUMNS", [])
    defaults = {"TYPE": "F", "SIZE": "4", "COUNT": "1"}
    facts = [header.get(keyword, [default] * len(names)) for keyword, default in defaults.items()]
    if not names or any(len(each) != len(names) for each in facts):
        raise PlantceptError("its header is damaged: FIELDS, SIZE, TYPE and COUNT differ in length")
    fields = []
    for name, kind, size, width in zip(names, *facts, strict=True):
        if kind.upper() not in ("F", "I", "U") or size not in ("1", "2", "4", "8") or not width.isdecimal():
            raise PlantceptError(f"its header is damaged: {name[:40]!r} has no valid TYPE, SIZE and COUNT")
        fields.append(_Field(name.lower(), np.dtype(f"<{kind.lower()}{size}"), int(width)))
    return fields


def _count(header: dict[str, list[str]]) -> int:
    width, height, points = (int(header.get(keyword, [0])[0]) for keyword in ("WIDTH", "HEIGHT", "POINTS"))
    if width and height and "POINTS" in header and width * height != points:
        raise PlantceptError(f"its header is damaged: it announces both {width} x {height} and {points} points")
    count = points or width * (height or 1)
    check_count(count)
    return count


def _read_binary(file: BinaryIO, fields: list[_Field], count: int) -> Iterator[tuple[str, np.ndarray]]:
    data, size = file.read(), sum(field.size for field in fields)
    # PCL fills its last page with zeros.
    spare = len(data[count * size :].rstrip(b"\0"))
    check_length(count, count * size, min(len(data), count * size) + spare, slack=size - 1)
    start = 0
    for field in fields:
        yield field.name, np.ndarray((count, field.width), field.dtype, data, start, (size, field.dtype.itemsize))
        start += field.size


def _read_compressed(file: BinaryIO, fields: list[_Field], count: int) -> Iterator[tuple[str, np.ndarray]]:
    packed_size, size = struct.unpack("<II", file.read(8))
    packed = file.read()[:packed_size]
    check_length(count, packed_size, len(packed))
    if size < count * sum(field.size for field in fields):
        fields = [field for field in fields if field.name != _PADDING]
    check_length(count, count * sum(field.size for field in fields), size)
    data = lzf.decompress(packed, size) if 0 < size <= _TIGHTEST_LZF * packed_size else None
    if data is None or len(data) != size:
        raise PlantceptError(f"is damaged: its points do not unpack to the {size} bytes announced")
    start = 0
    for field in fields:
        yield field.name, np.ndarray((count, field.width), field.dtype, data, start)
        start += count * field.size


def _read_ascii(file: BinaryIO, fields: list[_Field], count: int) -> Iterator[tuple[str, np.ndarray]]:
    start = file.tell()
    first = file.read(_LONGEST_LINE).lstrip().partition(b"\n")[0].split()
    file.seek(start)
    if len(first) < sum(field.width for field in fields):
        fields = [field for field in fields if field.name != _PADDING]
    if len(first) != sum(field.width for field in fields):
        raise PlantceptError(f"is damaged or cut short: its first point has {len(first)} values, unlike its header")
    columns = parse_rows(file, count, len(first))
    if file.read().strip(b"\0\t\n\r "):
        raise PlantceptError(f"is damaged: it has more lines than its header announces ({count} points)")
    start = 0
    for field in fields:
        values = np.column_stack(columns[start : start + field.width])
        if field.name in _PACKED_COLORS and field.size == 4 and field.width == 1:
            # Even under TYPE F, some writers print the bits as an integer.
            is_integer = first[start].lstrip(b"-").isdigit() and (values == np.rint(values)).all()
            with np.errstate(invalid="ignore", over="ignore"):
                values = values.astype(np.int64).astype("<u4") if is_integer else values.astype("<f4")
        yield field.name, values
        start += field.width


def _unpack_colors(fields: Iterator[tuple[str, np.ndarray]]) -> Iterator[tuple[str, np.ndarray]]:
    for name, values in fields:
        if name in _PACKED_COLORS and values.shape[1] == 1 and values.itemsize == 4:
            blue_green_red = np.ascontiguousarray(values).view(np.uint8)[:, :3]
            yield from zip(RGB, blue_green_red.T[::-1], strict=True)
        elif name in _PACKED_COLORS and values.shape[1] in (3, 4):
            yield from zip(RGB, values.T, strict=False)
        elif name != _PADDING:
            yield name, values
