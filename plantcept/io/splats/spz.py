"""Parses .spz files: one array for each attribute of the splats, packed with gzip, or from version 4 with zstd."""

from __future__ import annotations

import gzip
import io
import struct
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.damage import check_count, check_length, refusing_damage
from plantcept.io.limits import check_expansion
from plantcept.io.splats.splat import splat_table, unit_quaternions
from plantcept.io.table import Table

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_HEADER = struct.Struct("<4sIIBBBB")
_MAGIC, _GZIP_MAGIC = b"NGSP", b"\x1f\x8b"
_HAS_EXTENSIONS = 2
_LONGEST_EXTENSIONS = 1 << 20
_COLOR_SCALE = 0.15


@dataclass(frozen=True)
class _Header:
    magic: bytes
    version: int
    count: int
    degree: int
    fraction_bits: int
    flags: int
    streams: int

    @property
    def widths(self) -> list[int]:
        """The bytes of one splat's position, alpha, colour, scale, rotation and higher harmonics."""
        return [6 if self.version == 1 else 9, 1, 3, 3, 3 if self.version < 3 else 4, 3 * (self.degree + 1) ** 2 - 3]


def read_spz(path: Path) -> Table:
    with path.open("rb") as file, refusing_damage("its packed splats"):
        is_gzip = file.peek(2).startswith(_GZIP_MAGIC)
        header, arrays = (_unpack_gzip if is_gzip else _unpack_zstd)(file, path.stat().st_size)
    position, alpha, color, scale, rotation, higher = (
        np.frombuffer(array, np.uint8).reshape(header.count, width)
        for array, width in zip(arrays, header.widths, strict=True)
    )
    xyzw = _first_three(rotation) if header.version < 3 else _smallest_three(rotation)
    by_channel = higher.reshape(header.count, higher.shape[1] // 3, 3).transpose(0, 2, 1)  # the order of splat PLY
    table = splat_table(
        position.view("<f2") if header.version == 1 else _fixed_point(position, header.fraction_bits),
        harmonics=(color.astype(np.float32) / 255 - 0.5) / _COLOR_SCALE,
        alpha=alpha[:, 0],
        log_scale=scale.astype(np.float32) / 16 - 10,
        rotation=np.roll(xyzw, 1, axis=1),
        higher_harmonics=by_channel.astype(np.float32, order="C") / 128 - 1,
    )
    return replace(table, up="+y")  # by the format's specification


def _parse_header(data: bytes, size: int) -> _Header:
    if not data.startswith(_MAGIC):
        raise PlantceptError("is not an SPZ file: it does not start with 'NGSP'")
    header = _Header(*_HEADER.unpack(data))
    if not 1 <= header.version <= 4:
        raise PlantceptError(f"is SPZ version {header.version}, and only 1 to 4 can be read; export it as PLY")
    if header.degree > 4 or header.fraction_bits > 24:
        raise PlantceptError(f"its header is damaged: degree {header.degree}, {header.fraction_bits} fractional bits")
    check_count(header.count)
    check_expansion(header.count * sum(header.widths), size)
    return header


def _unpack_gzip(file: io.BufferedReader, size: int) -> tuple[_Header, list[bytes]]:
    with gzip.open(file) as stream:
        header = _parse_header(stream.read(_HEADER.size), size)
        arrays = [stream.read(header.count * width) for width in header.widths]
        slack = _LONGEST_EXTENSIONS if header.flags & _HAS_EXTENSIONS else 0
        found = sum(map(len, arrays)) + len(stream.read(slack + 1))  # reaching the end verifies the checksum
    check_length(header.count, header.count * sum(header.widths), found, slack)
    return header, arrays


def _unpack_zstd(file: io.BufferedReader, size: int) -> tuple[_Header, list[bytes]]:
    header = _parse_header(file.read(_HEADER.size), size)
    file.seek(int.from_bytes(file.read(4), "little"))
    packed_sizes = [packed for packed, _ in struct.iter_unpack("<QQ", file.read(16 * header.streams))]
    check_length(header.count, sum(packed_sizes), size - file.tell())
    arrays = []
    for width in header.widths:
        needed = header.count * width
        packed = file.read(packed_sizes.pop(0)) if needed else b""
        arrays.append(zstd.ZstdDecompressor().decompress(packed, needed + 1))
        check_length(header.count, needed, len(arrays[-1]))
    return header, arrays


def _fixed_point(packed: np.ndarray, fraction_bits: int) -> np.ndarray:
    widened = np.zeros((len(packed), 3, 4), np.uint8)
    widened[..., 1:] = packed.reshape(-1, 3, 3)  # in the top bytes, where the sign bit belongs
    return widened.view("<i4")[..., 0] / 2.0 ** (8 + fraction_bits)


def _first_three(packed: np.ndarray) -> np.ndarray:
    return unit_quaternions(packed.astype(np.float32) / 127.5 - 1, 3)


def _smallest_three(packed: np.ndarray) -> np.ndarray:
    """From the top: two bits say which component is left out, then each other one has a sign and nine bits."""
    word = packed.view("<u4")
    bits = word >> np.array([20, 10, 0], np.uint32)
    small = (np.where(bits & 512, -1, 1) * (bits & 511) / (511 * np.sqrt(2))).astype(np.float32)
    return unit_quaternions(small, word >> 30)
