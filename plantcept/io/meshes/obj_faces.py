"""Reads the faces of a Wavefront OBJ file, and their materials."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from plantcept.io.meshes.polygons import Polygons
from plantcept.io.meshes.textures import companion, decoded, plain
from plantcept.io.text.blocks import read_blocks

_FACE = re.compile(rb"\n[ \t]*+f[ \t]([^\r\n#]*+)")
_VERTEX, _UV = (re.compile(rb"\n[ \t]*+%b\s" % keyword) for keyword in (b"v", b"vt"))
_UV_VALUES = re.compile(rb"\n[ \t]*+vt(?=\s)[ \t]*+([^\s#]*+)[ \t]*+([^\s#]*+)")
_MATERIAL = re.compile(rb"\n[ \t]*+(usemtl|mtllib)[ \t]([^\r\n]*+)")
_CONTINUED = re.compile(rb"\\\r?\n")
_DIGITS_ONLY = bytes(byte if chr(byte) in "0123456789" else ord(" ") for byte in range(256))
_IS_FOREIGN = np.array([chr(byte) not in "0123456789-/ \t\n" for byte in range(256)])
_MAP_OPTIONS = re.compile(r"^(-\w+(\s++([-+.\d]++|on|off)(?=\s))*+\s++)*+")
_LARGEST_LIBRARY = 50_000_000  # bytes


def read_faces(file: BinaryIO) -> tuple[Polygons, list[str], list[str]] | None:
    """The polygons, the names of their materials, and the names of the files that define those."""
    parts, names, libraries = [], {"": 0}, []
    material, seen = 0, np.zeros(2, int)  # vertices and texture coordinates, from which negative indices count back
    for block in _blocks(file):
        changes, materials = [], [material]
        for match in _MATERIAL.finditer(block) if b"mtl" in block else ():
            name = match[2].strip().decode(errors="surrogateescape")
            if match[1] == b"mtllib":
                libraries.append(name)
            else:
                changes.append(match.start())
                materials.append(material := names.setdefault(name, len(names)))
        if b"f" in block and (rows := _FACE.findall(block)):
            text = b"\n".join([b"", *rows, b""])
            sizes, indices = _parse(text)
            places = _places(_FACE, block) if changes or b"-" in text else np.zeros(len(rows), int)
            for own, pattern, earlier in zip(indices, (_VERTEX, _UV), seen, strict=True):
                if (is_relative := own < 0).any():
                    counts = np.repeat(earlier + np.searchsorted(_places(pattern, block), places), sizes)
                    own[is_relative] += counts[is_relative] + 1
            indices = (indices - 1).clip(-1, 2**31 - 1).astype(np.int32)
            parts.append((sizes, *indices, np.array(materials, np.int32)[np.searchsorted(changes, places)]))
        if b"v" in block:
            seen += [len(pattern.findall(block)) for pattern in (_VERTEX, _UV)]
    if not parts:
        return None
    sizes, corners, uv_rows, of_face = map(np.concatenate, zip(*parts, strict=True))
    uv = None
    if libraries and seen[1]:
        known = np.vstack([*map(_uv_in, _blocks(file)), np.full((1, 2), np.nan, np.float32)])
        uv = known[np.minimum(uv_rows, len(known) - 1)]
    return Polygons(sizes, corners, uv, of_face), list(names), libraries


def read_materials(
    path: Path, names: list[str], libraries: list[str], with_plain: bool
) -> tuple[list[np.ndarray | None], list[str]]:
    """The texture of each named material, and the files that could not be read. `with_plain` takes plain colours."""
    defined: dict[str, dict[str, str]] = {}
    unread = []
    for name in dict.fromkeys(libraries):
        found = [whole] if (whole := companion(path, name)) else [companion(path, each) for each in name.split()]
        files = [each for each in dict.fromkeys(found) if each and each.stat().st_size <= _LARGEST_LIBRARY]
        for each in files:
            defined |= _definitions(each)
        if not files:
            unread.append(name)
    if len(defined) == 1:  # some exporters never say that they use it
        defined.setdefault("", *defined.values())
    image_in = cache(decoded)
    textures: list[np.ndarray | None] = []
    for material in (defined.get(name, {}) for name in names):
        textures.append(None)
        if name := _MAP_OPTIONS.sub("", material.get("map_kd", "")).strip('"'):
            textures[-1] = image_in(companion(path, name))
            if textures[-1] is None:
                unread.append(name)
        elif with_plain and "kd" in material:
            with suppress(ValueError):
                textures[-1] = plain([float(value) for value in material["kd"].replace(",", ".").split()])
    return textures, list(dict.fromkeys(unread))


def _definitions(library: Path) -> dict[str, dict[str, str]]:
    defined: dict[str, dict[str, str]] = {}
    material: dict[str, str] = {}
    with suppress(OSError):
        for line in library.read_text("utf-8-sig", errors="surrogateescape").splitlines():
            match line.strip().split(maxsplit=1):
                case ["newmtl", name]:
                    material = defined[name] = {}
                case [keyword, value]:
                    material[keyword.lower()] = value
    return defined


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Blocks of the file, with continued lines joined. Each starts with a line end, which the patterns look for."""
    rest = b""
    for block in read_blocks(file, 0):
        data = rest + block.data
        data = _CONTINUED.sub(b" ", data) if b"\\" in data else data
        end = data.rfind(b"\n") + 1 or len(data)
        yield b"\n" + data[:end].removeprefix(b"\xef\xbb\xbf")
        rest = data[end:]
    yield b"\n" + rest


def _places(pattern: re.Pattern[bytes], block: bytes) -> np.ndarray:
    return np.array([match.start() for match in pattern.finditer(block)], int)


def _parse(lines: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The corners in each line, and their vertices and texture coordinates as written, or 0 for none."""
    text, spaced = np.frombuffer(lines, np.uint8), lines.translate(_DIGITS_ONLY)
    is_digit = np.frombuffer(spaced, np.uint8) != ord(" ")
    starts, ends = (np.flatnonzero(is_digit[1:] != is_digit[:-1]) + 1).reshape(-1, 2).T
    values = np.fromstring(spaced, np.int64, len(starts), sep=" ").clip(max=2**40)
    is_negative = text[starts - 1] == ord("-")
    values[is_negative] *= -1
    starts = starts - is_negative
    is_uv = np.append(False, (starts[1:] == ends[:-1] + 1) & (text[starts[1:] - 1] == ord("/")))
    corners = np.flatnonzero(text[starts - 1] <= ord(" "))
    indices = np.stack([values[corners], np.append(np.where(is_uv, values, 0)[1:], 0)[corners]])
    breaks = np.flatnonzero(text == ord("\n"))
    line = np.searchsorted(breaks, starts[corners]) - 1
    indices[0, np.isin(line, np.searchsorted(breaks, np.flatnonzero(_IS_FOREIGN[text])) - 1)] = 0
    return np.bincount(line, minlength=len(breaks) - 1), indices


@np.errstate(over="ignore")
def _uv_in(block: bytes) -> np.ndarray:
    rows = _UV_VALUES.findall(block.replace(b",", b".")) if b"vt" in block else []
    try:
        return np.array([float(value or 0) for row in rows for value in row], np.float32).reshape(-1, 2)
    except ValueError:  # which costs only the colour
        return np.full((len(rows), 2), np.nan, np.float32)
