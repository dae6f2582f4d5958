"""Reads the faces of a PLY file, as far as they are there."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from plantcept.cloud import Mesh
from plantcept.errors import PlantceptError
from plantcept.io.colors import COLOR_NAMES, RGB, to_unit_range
from plantcept.io.columns import coord_names
from plantcept.io.meshes.polygons import Polygons, ranges, to_mesh
from plantcept.io.meshes.textures import companion, decoded
from plantcept.io.numbers import to_number
from plantcept.io.ply.ascii import skip_lines
from plantcept.io.ply.binary import end_of, record_starts
from plantcept.io.ply.header import Element, Header, Property
from plantcept.io.text.blocks import read_blocks

_CORNERS = "vertex_indices"
_OTHERS = ("texcoord", "texnumber", *RGB)
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))

Values = dict[str, tuple[np.ndarray, np.ndarray]]  # of each property: how many each face has, and all in one array


def _corner_list(face: Element) -> Property | None:
    """The list that holds a face's vertices. Writers differ in its name."""
    lists = [each for each in face.properties if each.item_size and each.name != "texcoord"]
    return min(lists, key=lambda each: not each.name.startswith("vertex_ind"), default=None)


def face_element(header: Header) -> Element | None:
    face = header.element("face")
    return face if face and face.count and _corner_list(face) else None


def read_faces(file: BinaryIO, header: Header, face: Element, vertices: int) -> tuple[Values, bool]:
    """The faces, and whether they begin as they should. The file stands at the start of its data.

    A last element is read to the end, whatever number it announces.
    """
    for element in header.before(face):
        if header.byte_order:
            file.seek(end_of(file, header, element, file.tell()))
        else:
            skip_lines(file, element)
    is_last = not any(each.count for each in header.elements[header.elements.index(face) + 1 :])
    most = 2**62 if is_last else min(face.count, 2**62)
    at = file.tell()

    def read(most: int) -> Values:
        file.seek(at)
        return _read_binary(file, face, most, header.byte_order) if header.byte_order else _read_ascii(file, face, most)

    first = _polygons(read(1))  # a wrong number of vertices spoils it
    if 0 in first.sizes:
        raise PlantceptError(f"is damaged: no face follows the {vertices} points that it announces")
    return read(most), at == file.seek(0, 2) or bool(first.are_whole(vertices).any())


def _read_binary(file: BinaryIO, face: Element, most: int, order: str) -> Values:
    at = file.tell()
    data = np.asarray(np.memmap(file, np.uint8, "r"))

    def take(places: np.ndarray, dtype: np.dtype) -> np.ndarray:
        shape = (max(len(data) - dtype.itemsize + 1, 0),)
        return np.ndarray(shape, f"{order}{dtype.str[1:]}", data, strides=(1,))[places]

    return _values(face, record_starts(data, at, face, order == ">", most), take, lambda dtype: dtype.itemsize)


@np.errstate(invalid="ignore")
def _polygons(values: Values) -> Polygons:
    sizes, corners = values[_CORNERS]
    is_index = (corners >= 0) & (corners < 2**31) & (corners % 1 == 0 if corners.dtype.kind == "f" else True)
    return Polygons(sizes, np.where(is_index, corners.astype(np.int32), -1))


@np.errstate(invalid="ignore", over="ignore")
def mesh_of(path: Path, header: Header, face: Element, values: Values, columns: dict[str, np.ndarray]) -> Mesh | None:
    if (axes := coord_names(columns)) is None:
        return None
    polygons = _polygons(values)
    sizes, corners, count = polygons.sizes, polygons.corners, len(polygons.sizes)
    images = {name: decoded(companion(path, name)) for name in dict.fromkeys(header.textures)}
    textures, uv, material = [images[name] for name in header.textures], None, np.zeros(count, np.int32)
    if any(image is not None for image in textures):
        if "texcoord" in values and np.array_equal(values["texcoord"][0], 2 * sizes):
            uv = values["texcoord"][1].astype(np.float32).reshape(-1, 2)
        elif names := next((names for names in _UV_NAMES if set(names) <= set(columns)), None):
            uv = np.column_stack([columns[name] for name in names]).astype(np.float32).take(corners, 0, mode="clip")
        if "texnumber" in values and len(numbers := values["texnumber"][1]) == count:
            material = np.where((numbers >= 0) & (numbers < len(textures)), numbers.astype(np.int32), -1)
    elif count and not any(set(names) <= set(columns) for names in COLOR_NAMES):
        channels = [values[name][1] for name in RGB if name in values and len(values[name][1]) == count]
        if len(channels) == 3 and (color := to_unit_range(np.nan_to_num(np.column_stack(channels)))) is not None:
            textures, uv = _as_texture(color, sizes)
    unread = [name for name, image in images.items() if image is None]
    polygons = Polygons(sizes, corners, uv, material)
    return to_mesh([columns[axis] for axis in axes], polygons, textures, face.count, unread)


def _as_texture(color: np.ndarray, sizes: np.ndarray) -> tuple[list[np.ndarray | None], np.ndarray]:
    """The faces' own colours as an image with a pixel for each, and their corners' places in it."""
    side = math.isqrt(len(color)) + 1
    image = np.resize(np.rint(color * 255).astype(np.uint8), (side, side, 3))
    line, column = np.divmod(np.arange(len(color)), side)
    uv = np.column_stack([column + 0.5, side - line - 0.5]) / side
    return [image], np.repeat(uv.astype(np.float32), sizes, axis=0)


def _values(
    face: Element,
    starts: np.ndarray,
    take: Callable[[np.ndarray, np.dtype], np.ndarray],
    width: Callable[[np.dtype], int],
) -> Values:
    """The properties of the whole records that begin at `starts`. `width` is the room that one number takes."""
    values, at, corners = {}, starts, _corner_list(face)
    for each in face.properties:
        sizes, dtype = np.ones(len(at), np.int64), each.dtype if each.item is None else each.item
        if each.item_size:
            sizes = take(at, each.dtype).astype(np.int64) % 2 ** min(8 * each.dtype.itemsize, 62)
            at = at + width(each.dtype)
        if each is corners or each.name in _OTHERS:
            values[_CORNERS if each is corners else each.name] = sizes, take(ranges(at, sizes, width(dtype)), dtype)
        at = at + sizes * width(dtype)
    return values


def _read_ascii(file: BinaryIO, face: Element, most: int) -> Values:
    parts, found = [_values_in(b"", face, 0)[0]], 0
    for block in read_blocks(file, file.tell()):
        data = block.data
        if not data.endswith((b"\n", b"\r")) and found + data.count(b"\n") + 1 < face.count:
            data = data[: data.rfind(b"\n") + 1]  # its last number may be cut
        values, lines = _values_in(data, face, most - found)
        parts.append(values)
        if (found := found + lines) >= most:
            break
    return {
        name: (np.concatenate([part[name][0] for part in parts]), np.concatenate([part[name][1] for part in parts]))
        for name in parts[0]
    }


@np.errstate(invalid="ignore")
def _values_in(data: bytes, face: Element, most: int) -> tuple[Values, int]:
    """The faces in up to `most` lines, and the number of those lines. A damaged line is left out."""
    text, cells = np.frombuffer(data, np.uint8), data.replace(b",", b".").split()
    try:
        numbers = np.array([*cells, b"nan"], np.float64)
    except ValueError:
        numbers = np.array([to_number(cell.decode("ascii", "replace")) for cell in (*cells, b"nan")], np.float64)
    is_space = np.append(True, (text == ord(" ")) | ((text >= ord("\t")) & (text <= ord("\r"))))
    line = np.searchsorted(np.flatnonzero(text == ord("\n")), np.flatnonzero(is_space[:-1] & ~is_space[1:]))
    bounds = np.append(np.flatnonzero(np.diff(line, prepend=-1)), len(cells))[: most + 1]
    at = starts = bounds[:-1]
    for each in face.properties:
        size = numbers.take(at, mode="clip") if each.item_size else np.zeros(len(at))
        is_size = (size >= 0) & (size < min(256**each.dtype.itemsize, len(numbers))) & (size % 1 == 0)
        at = at + 1 + np.where(is_size, size, len(numbers)).astype(np.int64)
    return _values(face, starts[at == bounds[1:]], lambda places, _: numbers[places], lambda _: 1), len(starts)
