"""Reads delimited text: whatever stands above the points, then one point a line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.errors import PlantceptError
from plantcept.io.columns import coord_names, counts_rows
from plantcept.io.limits import check_size
from plantcept.io.numbers import FRACTION_OR_THOUSANDS, is_number, to_number
from plantcept.io.table import Table, name_columns, plain_name
from plantcept.io.text.blocks import Block, count_lines, read_blocks
from plantcept.io.text.cells import is_skipped, split
from plantcept.io.text.header import Head, names_in, read_head
from plantcept.io.text.parser import Layout
from plantcept.io.text.rows import parse_columns
from plantcept.io.text.stamp import facts_in
from plantcept.io.text.writer import unguard

_LINES_CHECKED_FOR_GROUPING = 1000
_FEWEST_POINTS = 100
_UNGROUPED = re.compile(r"[-+]?\d{1,3}")
_COUNT_LINE = re.compile(rb'\n[ \t"]*+(\d{1,30}+)[ \t,;"\r]*+(?=\n)')


def text_tables(path: Path, rows: int | None) -> Iterator[Table]:
    """Chunks of about so many rows, in whole blocks of lines, or all rows as one."""
    with path.open("rb") as file:
        opening = next((block.data for block in read_blocks(file, 0)), b"")
        head = read_head(opening)
        names, units = names_in(head.header)
        facts = facts_in(head.above)
        layout = _layout(head, names, facts.get("words", ""))
        written_words, count = list(layout.words), 0
        counts = _first_count(head.above)

        def blocks() -> Iterator[Block]:
            found = read_blocks(file, head.start)
            return (_take_counts(block, counts) for block in found) if counts else found

        # Each of a row's cells takes a byte at least.
        lines = min(count_lines(opening), len(opening) // layout.width)
        if rows is None:
            check_size(lines * path.stat().st_size // len(opening))
            chunks = iter([parse_columns(blocks, layout)])
        else:
            remaining, size = blocks(), max(rows // max(lines, 1), 1)
            chunks = (parse_columns(each.copy, layout) for each in iter(lambda: list(islice(remaining, size)), []))
        for columns in (each for each in chunks if len(each[0])):
            count += len(columns[0])
            for position in written_words:
                columns[position] = unguard(columns[position])
            if file.tell() == path.stat().st_size:
                _check_counts(list(counts.values()), count)
                _check_grouping(opening[head.start :], layout)
            unit = _unit(units) or facts.get("unit")
            yield Table(_named(columns, names, head), bool(head.header), unit, facts.get("up"), facts.get("crs"))
    if not count:
        raise PlantceptError("holds no points")


def opens_like_a_scan(opening: bytes) -> bool:
    """Whether a file's first bytes are points, rather than a readme, a few camera positions or another table."""
    try:
        head = read_head(opening)
        if not head.header:
            _check_no_header(head, len(head.cells))
    except PlantceptError:
        return False
    lines = opening[head.start :].decode(errors="replace").splitlines()
    points = sum(sum(map(is_number, split(line, head.separator))) >= 3 for line in lines[: 3 * _FEWEST_POINTS])
    return points >= _FEWEST_POINTS


def _named(columns: list[np.ndarray], names: list[str], head: Head) -> dict[str, np.ndarray]:
    # Separators at the end of each line leave columns of nothing.
    while len(columns) > max(len(names), 3) and _is_empty(columns[-1]):
        columns.pop()
    if not head.header:
        _check_no_header(head, len(columns))
        for cell in head.cells:
            if cell or len(columns) == 3 or not _is_empty(columns[0]):
                break
            columns.pop(0)
        names = [""] * len(columns)
    elif len(names) == len(columns) - 1 and _names_rows(columns[0]):
        names = ["", *names]
    elif len(names) != len(columns):
        raise PlantceptError(f"the header names {len(names)} columns, but the points have {len(columns)}")
    named = name_columns(names, columns)
    for name in [name for name, values in named.items() if name.startswith("column_") and head.header]:
        if _is_empty(named[name]):
            del named[name]
    return named


def _layout(head: Head, names: list[str], written_words: str) -> Layout:
    width = len(head.cells)
    if head.header:
        # Under R's header, the row names come first and have no heading.
        shift = int(len(names) == width - 1 and bool(head.cells[-1]))
        may_hold_words = {*range(width)} - {names.index(axis) + shift for axis in coord_names(names) or ()}
    else:
        # A word that comes before the coordinates is a name. Anything else may be a coordinate with a flaw.
        first = next((position for position, cell in enumerate(head.cells) if is_number(cell)), 0)
        leading = {position for position in range(first) if head.cells[position][:1].isalpha()}
        may_hold_words = {*leading, *range(first + 3, width)} if width >= first + 3 else set()
    # Words that plantcept wrote stay words even if they look like numbers.
    written = {*map(plain_name, written_words.split())} if len(names) == width else set()
    words: dict = {position: {} for position in may_hold_words if written and names[position] in written}
    return Layout(width, head.separator, head.header, frozenset(may_hold_words), words)


def _is_empty(values: np.ndarray) -> bool:
    return values.dtype.kind == "f" and bool(np.isnan(values[0]) and np.isnan(values).all())


def _names_rows(values: np.ndarray) -> bool:
    """Whether a column holds R's row names: distinct words, or row numbers, of which a filter may have dropped some."""
    if values.dtype.kind != "f":
        return len(np.unique(values)) == len(values)
    is_rising = len(values) > 10 and (values[1:] > values[:-1]).all() and (values == np.floor(values)).all()
    return bool(is_rising) or counts_rows(values)


def _unit(units: list[str]) -> str | None:
    if len(set(units)) > 1:
        raise PlantceptError(f"x, y and z are in different units ({', '.join(units)})")
    return next((unit for unit in units if unit in MILLIMETRES_PER_UNIT), None)


def _first_count(above: list[str]) -> dict[int, int]:
    """The count line just above the points, if there is one, in the form that `_take_counts` adds to."""
    last = next((cells for line in reversed(above) if (cells := line.strip(' \t,;"'))), "")
    return {0: int(last)} if re.fullmatch(r"[0-9]{1,30}", last) else {}


def _take_counts(block: Block, counts: dict[int, int]) -> Block:
    """Blank the count lines of further stations, and note each under its line's number: a block may come twice."""
    text = b"\n%b\n" % block.data
    line, seen = block.first, 0
    for match in _COUNT_LINE.finditer(text):
        line += text.count(b"\n", seen, seen := match.start())
        counts[line] = int(match[1])
    return block._replace(data=_COUNT_LINE.sub(b"\n", text)[1:-1]) if line in counts else block


def _check_counts(counts: list[int], points: int) -> None:
    """Compare the count lines with the number of points. A single count that is too small may be a title."""
    if len(counts) == 1 and counts[0] > points:
        raise PlantceptError(f"is cut short: it announces {counts[0]} points, but holds {points}")
    if len(counts) > 1 and sum(counts) != points:
        raise PlantceptError(
            f"is damaged or cut short: its {len(counts)} count lines announce {sum(counts)} points, "
            f"but it holds {points}; export it again"
        )


def _check_grouping(first_block: bytes, layout: Layout) -> None:
    """Refuse a file whose only marks may as well group thousands, as in a column of 987 and 1,002."""
    if not (layout.first_comma or layout.separator == ";"):
        return
    grouped: dict[int, str] = {}
    ungrouped: dict[int, str] = {}
    for line in (raw.decode(errors="replace") for raw in first_block.splitlines()[:_LINES_CHECKED_FOR_GROUPING]):
        for position, cell in enumerate([] if is_skipped(line) else split(line, layout.separator)):
            if FRACTION_OR_THOUSANDS.fullmatch(cell):
                grouped[position] = cell
            elif _UNGROUPED.fullmatch(cell):
                ungrouped[position] = cell
            elif layout.decimal_mark in cell and to_number(cell) is not None:
                return
    if both := sorted(grouped.keys() & ungrouped.keys()):
        raise PlantceptError(
            f"{grouped[both[0]]} beside {ungrouped[both[0]]} in column {both[0] + 1} may be a fraction or thousands; "
            "save it with no thousands separator, or with the same number of decimals in each row"
        )


def _check_no_header(head: Head, width: int) -> None:
    """Refuse a header without coordinates, rather than take its first three columns for them."""
    last = next((line for line in reversed(head.above) if line.strip() and not facts_in([line])), "")
    names = [name for name in names_in(last)[0] if name]
    if all(re.fullmatch(rf"(v|var|col|column|field|)_?({n}|{n + 1})", name) for n, name in enumerate(names)):
        return  # the names that R and spreadsheets make up
    is_title = sum(map(is_number, names)) > 1
    if len(names) == width and not is_title and ((head.separator and head.separator in last) or {*names} & {*"xyz"}):
        listed = ", ".join(names)[:200]
        raise PlantceptError(f"the header ({listed}) does not name x, y and z; rename those columns")
