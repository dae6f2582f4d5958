"""What `inspect` returns, and how it is printed."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from plantcept.console import counted, listed
from plantcept.experiment.description import Description

_MOST_IN_FULL = 3


@dataclass(frozen=True)
class Inspection:
    scans: Sequence[Description]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        if len(self.scans) <= _MOST_IN_FULL:
            return "\n\n".join("\n".join([scan.name, *_in_full(scan)]) for scan in self.scans)
        return "\n".join([*_table(self.scans), "", *_in_common(self.scans)])


def _in_full(scan: Description) -> Iterator[str]:
    lines = {
        "points": f"{scan.points:,}",
        "faces": None if scan.faces is None else f"{scan.faces:,}",
        "extent": f"{_extent(scan)}, from ({', '.join(f'{value:.10g}' for value in scan.low)})",
        "spacing": scan.spacing and f"{scan.spacing:.3g}",
        "unit": scan.unit or "not stated; give --unit",
        "up": scan.up or "not stated",
        "crs": scan.crs and textwrap.shorten(scan.crs.replace(",", ", "), 90, placeholder=" ..."),
        "plant": scan.plant,
        "date": scan.date,
        "has": _attributes(scan),
        "fields": "\n".join(f"{name}: {content}" for name, content in scan.fields.items()),
        "labels": "\n".join(_class_line(*each) for each in scan.classes.items()) or f"none; {scan.advice or ''}",
        "suspect": "\n".join(scan.suspect),
    }
    for heading, text in lines.items():
        if text:
            yield f"  {heading:<8} " + text.rstrip("; ").replace("\n", "\n" + " " * 11)


def _table(scans: Sequence[Description]) -> Iterator[str]:
    rows = [("scan", "plant", "date", "points", "extent", "spacing", "labels")]
    for scan in scans:
        labels = ", ".join(f"{name} {_class_size(counts)}" for name, counts in scan.classes.items())
        spacing = f"{scan.spacing or 0:.3g}"
        rows.append((scan.name, scan.plant or "", scan.date or "", f"{scan.points:,}", _extent(scan), spacing, labels))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _in_common(scans: Sequence[Description]) -> Iterator[str]:
    yield f"{counted(len(scans), 'scan')} of {counted(len({scan.plant for scan in scans}), 'plant')}"
    contents = Counter((_attributes(scan), tuple(scan.fields)) for scan in scans)
    for (attributes, fields), count in contents.items():
        yield f"  {count} with {attributes}" + (f"; fields: {listed(fields)}" if fields else "")
    if advised := next((scan for scan in scans if scan.advice), None):
        yield f"  {advised.name} has no labels yet: {advised.advice}"
    for scan in scans:
        yield from (f"  suspect: {scan.name}: {cause}" for cause in scan.suspect)


def _extent(scan: Description) -> str:
    sides = " x ".join(f"{high - low:.4g}" for low, high in zip(scan.low, scan.high, strict=True))
    return f"{sides} {scan.unit or ''}".rstrip()


def _attributes(scan: Description) -> str:
    present = {"coordinates": True, "colour": scan.color, "normals": scan.normals, "faces": scan.faces}
    return ", ".join(name for name, is_present in present.items() if is_present)


def _class_line(name: str, counts: dict[str, int]) -> str:
    organs = f" in {counted(counts['organs'], 'organ')}" if "organs" in counts else ""
    return f"{name} ({counts['id']}): {counted(counts['points'], 'point')}{organs}"


def _class_size(counts: dict[str, int]) -> str:
    return f"{counts['points']:,}" + (f" in {counts['organs']}" if "organs" in counts else "")
