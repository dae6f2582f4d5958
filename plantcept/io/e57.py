"""Parses E57 files: every scan, moved by its pose into the file's frame."""

from __future__ import annotations

import struct
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from plantcept.errors import PlantceptError
from plantcept.io.colors import RGB, to_unit_range
from plantcept.io.crs import stated_frame
from plantcept.io.damage import check_count, refusing_damage
from plantcept.io.limits import check_expansion
from plantcept.io.table import Table, name_columns

try:
    from pye57 import libe57
except (ImportError, OSError) as error:
    raise PlantceptError(f'E57 needs an extra: pip install "plantcept[e57]" ({error})') from None

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_COLOR = ("colorRed", "colorGreen", "colorBlue")
_NORMAL = ("nor:normalX", "nor:normalY", "nor:normalZ")
_HEADER = struct.Struct("<8s8xQQQ8x")
_PAGE, _PAGE_DATA = 1024, 1020  # a checksum ends each page


def read_e57(path: Path) -> Table:
    with refusing_damage("its scans"), np.errstate(invalid="ignore", over="ignore"):
        _check_header(path)
        with closing(libe57.ImageFile(str(path), "r")) as file:
            root = file.root()
            nodes = [root["data3D"][index] for index in range(len(root["data3D"]))]
            counts = [node["points"].childCount() for node in nodes]
            check_count(sum(counts))
            check_expansion(sum(counts) * 24, path.stat().st_size)
            scans = [_read_scan(file, node) for node, count in zip(nodes, counts, strict=True) if count]
            crs = _value(root, "coordinateMetadata", "").strip() or None
    names = dict.fromkeys(name for scan in scans for name in scan)
    columns = (
        np.concatenate([scan[name] if name in scan else np.full(len(scan["x"]), np.nan) for scan in scans])
        for name in names
    )
    return Table(name_columns(names, columns), True, *stated_frame(crs), crs)


def _check_header(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        signature, length, xml_start, xml_length = _HEADER.unpack(file.read(_HEADER.size))
        if signature != b"ASTM-E57":
            raise PlantceptError("is not an E57 file: it does not start with 'ASTM-E57'")
        if length != size or xml_start + xml_length > size:
            raise PlantceptError(f"is damaged or cut short: its header announces {length} bytes, but it has {size}")
        file.seek(xml_start - xml_start % _PAGE)
        xml = b"".join(file.read(_PAGE)[:_PAGE_DATA] for _ in range(xml_length // _PAGE_DATA + 2))
    # The XML parser would expand its entities without limit, and fetch those that name an address.
    if b"<!DOCTYPE" in xml.replace(b"\0", b""):
        raise PlantceptError("is damaged: its XML has a DOCTYPE, which E57 does not allow")


def _read_scan(file: Any, scan: Any) -> dict[str, np.ndarray]:
    fields = _read_fields(file, scan["points"])
    rotation, translation = _pose(scan)
    coord = _take_positions(fields) @ rotation.T + translation
    columns = dict(zip("xyz", coord.T, strict=True))
    if (stored := _take(fields, _COLOR)) is not None:
        brightest = _value(scan, "colorLimits/colorRedMaximum", 65535)
        # 16-bit limits are often declared around 8-bit values.
        is_true_limit = 0 < brightest < 65535 and stored.max() <= brightest
        color = stored / brightest if is_true_limit else to_unit_range(np.nan_to_num(stored))
        columns.update(zip(RGB, (stored if color is None else color).T, strict=True))
    if (normal := _take(fields, _NORMAL)) is not None:
        columns.update(zip(("nx", "ny", "nz"), (normal @ rotation.T).T, strict=True))
    return columns | fields


def _read_fields(file: Any, points: Any) -> dict[str, np.ndarray]:
    """pye57's own reader knows only some fields, and cuts colour to 8 bits."""
    count, prototype = points.childCount(), libe57.StructureNode(points.prototype())
    nodes = [prototype[index] for index in range(prototype.childCount())]
    nodes = [
        each for each in nodes if isinstance(each, libe57.FloatNode | libe57.IntegerNode | libe57.ScaledIntegerNode)
    ]
    fields = {node.elementName(): np.empty(count) for node in nodes}
    buffers = libe57.VectorSourceDestBuffer()
    for name, values in fields.items():
        buffers.append(libe57.SourceDestBuffer(file, name, values, count, True, True))
    with closing(points.reader(buffers)) as reader:
        found = reader.read()
    if found != count:
        raise PlantceptError(f"is cut short: a scan announces {count} points, but holds {found}")
    for name in (node.elementName() for node in nodes if isinstance(node, libe57.IntegerNode)):
        extremes = (np.min_scalar_type(int(value)) for value in (fields[name].min(), fields[name].max()))
        fields[name] = fields[name].astype(np.result_type(*extremes))
    return fields


def _take_positions(fields: dict[str, np.ndarray]) -> np.ndarray:
    """Points that are flagged invalid keep their rows, as NaN."""
    if (coord := _take(fields, _CARTESIAN)) is not None:
        state = fields.get("cartesianInvalidState")
    elif (spherical := _take(fields, _SPHERICAL)) is not None:
        distance, azimuth, elevation = spherical.T
        level = distance * np.cos(elevation)
        coord = np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)])
        state = fields.get("sphericalInvalidState")
    else:
        raise PlantceptError("has a scan with neither Cartesian nor spherical coordinates")
    if state is not None:
        coord[state != 0] = np.nan
    return coord


def _take(fields: dict[str, np.ndarray], names: tuple[str, ...]) -> np.ndarray | None:
    return np.column_stack([fields.pop(name) for name in names]) if fields.keys() >= {*names} else None


def _pose(scan: Any) -> tuple[np.ndarray, np.ndarray]:
    quaternion = [_value(scan, f"pose/rotation/{part}", 0) for part in "xyzw"]
    rotation = Rotation.from_quat(quaternion).as_matrix() if any(quaternion) else np.eye(3)
    return rotation, np.array([_value(scan, f"pose/translation/{axis}", 0) for axis in "xyz"])


def _value(node: Any, path: str, default: Any) -> Any:
    for name in path.split("/"):
        if not node.isDefined(name):
            return default
        node = node[name]
    return node.scaledValue() if isinstance(node, libe57.ScaledIntegerNode) else node.value()
