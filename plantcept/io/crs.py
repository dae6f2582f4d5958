"""What a coordinate system says about lengths. It is WKT, a code such as EPSG:32633, or GeoTIFF keys as JSON."""

from __future__ import annotations

import json
import re

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import UNIT_SPELLINGS

GeoKeys = dict[int, int | str | list[float]]

_KEYS_PREFIX = "GeoTIFF "
_MODEL, _GEOGRAPHIC_CODE, _PROJECTED_CODE, _UNIT, _VERTICAL_CODE, _VERTICAL_UNIT = 1024, 2048, 3072, 3076, 4096, 4099
_PROJECTED, _GEOGRAPHIC, _METRE, _USER_DEFINED = 1, 2, 9001, 32767
_UNIT_CODES = {_METRE: "m", 9002: "ft", 9003: "ft"}  # the last is the US survey foot
# Most systems in degrees. Some projected ones share the range, so the coordinates must agree too.
_DEGREE_CODES = {*range(4000, 5000), 6318, 6319, 6668, 7843, 7844}
_PROJECTED_WKT = re.compile(r"\bPROJ(CS|CRS|ECTEDCRS)\s*\[", re.IGNORECASE)
_GEOGRAPHIC_WKT = re.compile(r"\bGEOG(CS|CRS|RAPHICCRS)\s*\[|\bCS\s*\[\s*ellipsoidal", re.IGNORECASE)
_WKT_UNIT = re.compile(r'\b(?:LENGTH)?UNIT\s*\[\s*"(?!deg|grad|rad)([^"]*)"', re.IGNORECASE)
_WKT2_AXES = re.compile(r"\bCS\s*\[\s*cartesian", re.IGNORECASE)
_SAMPLE_ROWS = 2_000


def is_in_degrees(cloud: Cloud) -> bool:
    """Whether x and y are longitude and latitude, so that distances between points mean nothing."""
    sample = cloud.coord[:: len(cloud) // _SAMPLE_ROWS + 1]
    sample = sample[np.isfinite(sample).all(axis=1)]
    if len(sample) == 0:
        return False
    low, middle, high = np.percentile(sample, (5, 50, 95), axis=0)
    distance = np.abs(middle[:2])
    if distance.max() > 360 or distance.min() > 90:
        return False
    if _is_geographic(cloud.crs or ""):
        return True
    # Undeclared, degrees beside heights in metres make a needle, far from the origin for its width.
    width, height = (high - low)[:2].max(), (high - low)[2]
    return bool(0 < 200 * width < height and distance.max() > 1000 * width)


def stated_frame(crs: str | None) -> tuple[str | None, str | None]:
    """The unit and up axis of a map projection in WKT. There is no unit unless all axes have the same."""
    if not crs or not _PROJECTED_WKT.search(crs):
        return None, None
    axes = _WKT2_AXES.search(crs)  # the units before them are those of the ellipsoid and the projection
    names = _WKT_UNIT.findall(crs, axes.start() if axes else 0)
    units = {UNIT_SPELLINGS.get("_".join(name.lower().split())) for name in names}
    return units.pop() if len(units) == 1 else None, "+z"


def from_geo_keys(keys: GeoKeys) -> tuple[str | None, str | None, str | None]:
    """The unit, up axis and coordinate system. The keys are shortened to their code if that says it all."""
    projected = keys.get(_MODEL, _PROJECTED if _PROJECTED_CODE in keys else None) == _PROJECTED
    code, vertical = keys.get(_PROJECTED_CODE if projected else _GEOGRAPHIC_CODE), keys.get(_VERTICAL_CODE)
    metric = all(keys.get(key, _METRE) == _METRE for key in (_UNIT, _VERTICAL_UNIT))
    codes = [keys[key] for key in (_UNIT, _VERTICAL_UNIT) if key in keys]
    units = {_UNIT_CODES.get(each) if isinstance(each, int) else None for each in codes}
    unit = units.pop() if projected and _UNIT in keys and len(units) == 1 else None
    crs: str | None
    if metric and _is_code(code) and projected != (code in _DEGREE_CODES):
        crs = f"EPSG:{code}+{vertical}" if _is_code(vertical) else f"EPSG:{code}"
    else:
        crs = _KEYS_PREFIX + json.dumps(keys) if keys else None
    return unit, "+z" if projected and code else None, crs


def to_geo_keys(cloud: Cloud) -> GeoKeys:
    """The cloud's coordinate system as GeoTIFF keys, or none if it is WKT or free text."""
    if not (codes := _epsg_codes(cloud.crs or "")):
        return _parse_keys(cloud.crs or "")
    keys: GeoKeys = {_VERTICAL_CODE: codes[1]} if len(codes) > 1 else {}
    if codes[0] in _DEGREE_CODES and is_in_degrees(cloud):
        return keys | {_MODEL: _GEOGRAPHIC, _GEOGRAPHIC_CODE: codes[0]}
    return keys | {_MODEL: _PROJECTED, _PROJECTED_CODE: codes[0]} | ({_UNIT: _METRE} if cloud.unit == "m" else {})


def _is_geographic(crs: str) -> bool:
    if codes := _epsg_codes(crs):
        return codes[0] in _DEGREE_CODES
    if keys := _parse_keys(crs):
        return keys.get(_MODEL) == _GEOGRAPHIC
    return bool(_GEOGRAPHIC_WKT.search(crs)) and not _PROJECTED_WKT.search(crs)


def _is_code(value: object) -> bool:
    return isinstance(value, int) and 0 < value < _USER_DEFINED


def _epsg_codes(crs: str) -> list[int]:
    match = re.fullmatch(r"\s*EPSG::?(\d{4,5})(?:\+(\d{4,5}))?\s*", crs, re.IGNORECASE)
    codes = [int(code) for code in match.groups() if code] if match else []
    return codes if all(map(_is_code, codes)) else []


def _parse_keys(crs: str) -> GeoKeys:
    try:
        return {int(key): value for key, value in json.loads(crs.removeprefix(_KEYS_PREFIX)).items()}
    except (ValueError, AttributeError):
        return {}
