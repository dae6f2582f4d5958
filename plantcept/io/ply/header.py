"""Parses the header of a PLY file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError

TYPE_NAMES = {
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "float32": "float",
    "float64": "double",
}
LONGEST_LINE = 65536

_DTYPES = {name: np.dtype(sized) for sized, short in TYPE_NAMES.items() for name in (sized, short)} | {
    name: np.dtype(name)
    for name in ("int64", "uint64")  # not in the standard, but written by some tools
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_VERTICAL_AXIS = re.compile(r"comment\s+(?:vertical|up)[ _]axis:?\s*([-+]?[xyz])", re.IGNORECASE)
_TEXTURE = re.compile(r"comment\s++TextureFile\s++(.+)", re.IGNORECASE)
_MOST_PROPERTIES = 4096


@dataclass(frozen=True)
class Property:
    name: str
    dtype: np.dtype  # for a list, the type of its length
    item: np.dtype | None = None  # the type of a list's items

    @property
    def item_size(self) -> int:
        """0 for a single value."""
        return 0 if self.item is None else self.item.itemsize


@dataclass(eq=False)
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)

    @property
    def scalars(self) -> list[Property]:
        return [each for each in self.properties if not each.item_size]

    @property
    def has_lists(self) -> bool:
        return any(each.item_size for each in self.properties)

    @property
    def least_bytes(self) -> int:
        return self.count * sum(each.dtype.itemsize for each in self.properties)


@dataclass
class Header:
    byte_order: str | None = None  # empty for ASCII
    elements: list[Element] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # whole lines
    vertical_axis: str = ""  # as another writer's comment gives it, perhaps without a sign

    @property
    def textures(self) -> list[str]:
        return [match[1] for line in self.comments if (match := _TEXTURE.fullmatch(line))]

    def element(self, name: str) -> Element | None:
        return next((each for each in self.elements if each.name == name), None)

    def before(self, element: Element | None) -> list[Element]:
        """The elements above this one, or all."""
        return self.elements if element is None else self.elements[: self.elements.index(element)]


def read_header(file: BinaryIO) -> Header:
    """The file is left at the first byte of its data."""
    lines = (
        line.decode("utf-8-sig", errors="replace").strip() for line in iter(lambda: file.readline(LONGEST_LINE), b"")
    )
    if next(filter(None, lines), "").lower() != "ply":
        raise PlantceptError("is not a PLY file: it does not start with 'ply'")
    header = Header()
    for line in lines:
        if line == "end_header":
            if header.byte_order is None:
                raise PlantceptError("its header has no format line")
            return header
        try:
            _parse_line(line, header)
        except (KeyError, IndexError, ValueError):
            raise PlantceptError(f"its header is damaged at {line[:60]!r}") from None
        if header.elements and len(header.elements[-1].properties) > _MOST_PROPERTIES:
            raise PlantceptError(f"its header gives one element more than {_MOST_PROPERTIES} properties")
    raise PlantceptError("is cut short: its header has no end_header")


def _parse_line(line: str, header: Header) -> None:
    match line.split():
        case ["format", encoding, _]:
            header.byte_order = _BYTE_ORDERS[encoding]
        case ["element", name, count] if count.isdecimal() and len(count) < 40:
            header.elements.append(Element(name, int(count)))
        case ["property", "list", length_type, item_type, name] if _DTYPES[length_type].kind != "f":
            header.elements[-1].properties.append(Property(name, _DTYPES[length_type], _DTYPES[item_type]))
        case ["property", type_name, *words] if words:
            header.elements[-1].properties.append(Property(" ".join(words), _DTYPES[type_name]))
        case []:
            pass
        case ["comment" | "obj_info", *_]:
            header.comments.append(line)
            if axis := _VERTICAL_AXIS.fullmatch(line):
                header.vertical_axis = axis[1].lower()
        case _:
            raise ValueError(line)
