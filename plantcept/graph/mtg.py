"""Writes graphs in the MTG format (Godin and Caraglio, 1998), at the scales of plant, organ and internode."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from statistics import fmean
from urllib.parse import quote

import numpy as np

from plantcept.graph.junctions import part_ends, part_junction
from plantcept.graph.plant_graph import Axis, Lateral, PlantGraph

_SYMBOLS = {"branch": "A", "truss": "T", "leaf": "L", "fruit": "F", "flower": "W"}
_SCALES = {"P": 1, **dict.fromkeys("ATLFW", 2), **dict.fromkeys("ISBO", 3)}
_NUMBERS = "XX", "YY", "ZZ", "Length", "BottomDiameter", "TopDiameter", "Bridged"
_NAMES = "scan", "plant", "date", "unit"
_RELATIONS = [
    *((left, "A,T,L,F,W", "+", "?") for left in "AT"),
    ("I", "I", "<", "1"),
    ("I", "I,S,B,O", "+", "?"),
    ("S", "S,B,O", "<", "1"),
    ("S", "B", "+", "?"),
]
_SAMPLES = 21  # along an internode, to find how much of it is bridged


def mtg_of(graph: PlantGraph, base: np.ndarray, decimals: int) -> str:
    """The lines of one plant, for `mtg_file`. Each has its indented code, and then its numbers."""
    lines = [(0, "/P", base), *_shoot(graph.stem, 0, "^/A0")]
    return "\n".join(
        "\t" * depth + "\t".join([code, *(_number(each, decimals) for each in numbers)])
        for depth, code, numbers in lines
    )


def mtg_file(plants: Sequence[tuple[str, Mapping[str, str]]]) -> Iterator[str]:
    """The lines of a file, from each plant's `mtg_of` and its scan, plant, date and unit."""
    columns = 1 + max((_depth(line) for text, _ in plants for line in text.split("\n")), default=0)
    header = [
        ("CODE:", "FORM-A"),
        ("CLASSES:",),
        ("SYMBOL", "SCALE", "DECOMPOSITION", "INDEXATION", "DEFINITION"),
        ("$", "0", "FREE", "FREE", "IMPLICIT"),
        *(
            (symbol, str(scale), "FREE" if scale < 3 else "NONE", "FREE", "EXPLICIT")
            for symbol, scale in _SCALES.items()
        ),
        ("DESCRIPTION:",),
        ("LEFT", "RIGHT", "RELTYPE", "MAX"),
        *_RELATIONS,
        ("FEATURES:",),
        ("NAME", "TYPE"),
        *((name, "REAL") for name in _NUMBERS),
        *((name, "STRING") for name in _NAMES),
        ("MTG:",),
        ("ENTITY-CODE", *[""] * (columns - 1), *_NUMBERS, *_NAMES),
    ]
    yield from map("\t".join, header)
    for number, (text, names) in enumerate(plants, 1):
        first, *rest = text.split("\n")
        # Readers take brackets, commas, slashes and signs for code wherever they stand.
        quoted = [quote(names[name], safe="", errors="backslashreplace") for name in _NAMES]
        first = "\t".join([f"/P{number}", *first.split("\t")[1:], *[""] * (len(_NUMBERS) - 3), *quoted])
        for line in (first, *rest):
            cells, depth = line.split("\t"), _depth(line)
            yield "\t".join([*cells[: depth + 1], *[""] * (columns - depth - 1), *cells[depth + 1 :]])


_Line = tuple[int, str, Sequence[float] | np.ndarray]


def _shoot(axis: Axis, depth: int, code: str) -> Iterator[_Line]:
    """An internode up to each node, with what the node bears, and one more if the axis goes on."""
    yield depth, code, [*axis.curve.points[0], axis.curve.length]
    nodes = [list(own) for _, own in groupby(axis.borne, lambda lateral: lateral.node)]
    places = list(np.maximum.accumulate([0.0, *(fmean(lateral.place for lateral in node) for node in nodes)]))
    if not nodes or axis.curve.length - places[-1] > axis.radii[-1]:
        nodes, places = [*nodes, []], [*places, axis.curve.length]
    for number, node in enumerate(nodes, 1):
        yield depth, f"^{'<' if number > 1 else '/'}I{number}", _stretch(axis, places[number - 1], places[number])
        for lateral in node:
            code = f"+{_SYMBOLS[lateral.kind]}{lateral.id}"
            if lateral.axis and not lateral.parts:
                yield from _shoot(lateral.axis, depth + 1, code)
            else:
                yield from _organ(lateral, depth + 1, code)


def _organ(lateral: Lateral, depth: int, code: str) -> Iterator[_Line]:
    """Its stalk up to each side leaflet and then to its end, where the last part follows."""
    yield depth, code, lateral.position
    bodies = []
    for part in lateral.parts:
        base, tip = part_ends(lateral, part)
        length = part.midrib.length if part.midrib else float(np.linalg.norm(tip - base))
        symbol = "B" if part.kind == "leaf" else "O"
        bodies.append((part_junction(lateral, part)[0], f"{symbol}{part.id}", [*tip, length]))
    (end, last, last_numbers), *sides = bodies
    link, start = "/", 0.0
    if lateral.axis:
        for number, (place, side, numbers) in enumerate(sorted(sides), 1):
            yield depth, f"^{link}S{number}", _stretch(lateral.axis, start, place)
            yield depth + 1, f"+{side}", numbers
            link, start = "<", place
        yield depth, f"^{link}S{len(sides) + 1}", _stretch(lateral.axis, start, max(start, end))
        yield depth, f"^<{last}", last_numbers
    else:
        yield depth, f"^/{last}", last_numbers
        yield from ((depth + 1, f"+{side}", numbers) for _, side, numbers in sides)


def _stretch(axis: Axis, start: float, stop: float) -> list[float]:
    """Its upper end, its length, its diameters, and the share of it that the scan does not show."""
    seen = np.interp(np.linspace(start, stop, _SAMPLES), axis.curve.places, axis.is_seen) >= 0.5
    diameters = 2 * axis.radius(np.array([start, stop])) if axis.is_seen.any() else [math.nan] * 2
    return [*axis.curve.at(np.array(stop)), stop - start, *diameters, round(1 - seen.mean(), 2)]


def _number(value: float, decimals: int) -> str:
    """With no exponent, whose sign a reader would take for code."""
    return np.format_float_positional(value, max(decimals, 2), trim="-") if math.isfinite(value) else ""


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip("\t"))
