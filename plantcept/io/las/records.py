"""The records beside a LAS file's points: its coordinate system, and what LAS has no place for."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterable
from typing import Any

import laspy
import numpy as np
from laspy.vlrs.known import WktCoordinateSystemVlr

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.io.crs import GeoKeys, from_geo_keys, stated_frame, to_geo_keys
from plantcept.io.seal import blank_seal

SOFTWARE = "plantcept"
REMAINDERS = ("x_remainder", "y_remainder", "z_remainder")  # added to the integers, where those cannot reach
RETURNS = ("return_number", "number_of_returns")

_PROJECTION = "LASF_Projection"
_WKT, _KEYS, _DOUBLES, _TEXTS = 2112, 34735, 34736, 34737
_NOTES, _SEAL = 1, 2
_LONGEST_RECORD = 65535


def read_frame(header: laspy.LasHeader) -> tuple[str | None, str | None, str | None]:
    """The unit, up axis and coordinate system."""
    records = _records(header, _PROJECTION)
    if wkt := records.get(_WKT, b"").decode(errors="replace").strip("\0'\" \n"):
        return *stated_frame(wkt), wkt
    return from_geo_keys(_unpack_keys(records))


def read_notes(header: laspy.LasHeader) -> dict[str, Any]:
    """`unit`, `up`, `crs`, and under `names` the field that each dimension holds. Empty in other writers' files."""
    return dict(json.loads(_records(header, SOFTWARE).get(_NOTES, b"{}")))


def add_records(header: laspy.LasHeader, cloud: Cloud, names: dict[str, str]) -> None:
    header.generating_software = SOFTWARE
    header.vlrs.append(laspy.VLR(SOFTWARE, _SEAL, "kind of output and checksum", blank_seal().encode()))
    if keys := to_geo_keys(cloud):
        header.vlrs.extend(laspy.VLR(_PROJECTION, number, record_data=data) for number, data in _pack_keys(keys))
    else:
        header.global_encoding.wkt = True
        if cloud.crs and "[" in cloud.crs:
            header.vlrs.append(WktCoordinateSystemVlr(cloud.crs))
    notes = json.dumps({"unit": cloud.unit, "up": cloud.up, "crs": cloud.crs, "names": names})
    if len(notes) > _LONGEST_RECORD:
        raise PlantceptError("its field names and coordinate system are too long for LAS; write PLY instead")
    header.vlrs.append(laspy.VLR(SOFTWARE, _NOTES, "unit, up axis and field names", notes.encode()))


def _records(header: laspy.LasHeader, owner: str) -> dict[int, bytes]:
    records = (*header.vlrs, *(header.evlrs or ()))
    return {record.record_id: record.record_data_bytes() for record in records if record.user_id == owner}


def _unpack_keys(records: dict[int, bytes]) -> GeoKeys:
    keys: GeoKeys = {}
    for key, place, count, value in struct.iter_unpack("<4H", records.get(_KEYS, b"")[8:]):
        if place == _DOUBLES:
            keys[key] = np.frombuffer(records.get(_DOUBLES, b""), "<f8")[value : value + count].tolist()
        elif place == _TEXTS:
            keys[key] = records.get(_TEXTS, b"")[value : value + count].decode("latin-1").rstrip("|\0")
        elif key:
            keys[key] = value
    return keys


def _pack_keys(keys: GeoKeys) -> Iterable[tuple[int, bytes]]:
    entries, doubles, texts = [(1, 1, 0, len(keys))], list[float](), b""
    for key, value in sorted(keys.items()):
        if isinstance(value, int):
            entries.append((key, 0, 1, value))
        elif isinstance(value, str):
            entries.append((key, _TEXTS, len(value) + 1, len(texts)))
            texts += value.encode("latin-1", errors="replace") + b"|"
        else:
            entries.append((key, _DOUBLES, len(value), len(doubles)))
            doubles += value
    records = {_KEYS: np.array(entries, "<u2").tobytes(), _DOUBLES: np.array(doubles, "<f8").tobytes(), _TEXTS: texts}
    return [(number, data) for number, data in records.items() if data]
