"""A benchmark as Markdown and as CSV."""

from __future__ import annotations

import re
from pathlib import Path

from plantcept.io.outputs.tables import write_csv
from plantcept.training.benchmark.summary import LEGEND, Comparison
from plantcept.training.benchmark.tables import Cell, Figure, Heading, Sheet

_MARKUP = re.compile(r"[\\|`*<>\[\]&#~$]|(?<![^\W_])_|_(?![^\W_])")


def markdown(comparison: Comparison) -> str:
    blocks = [f"# {_text(comparison.title)}"]
    for part in comparison.parts():
        blocks += [f"## {_text(part.title)}", *map(_text, part.notes)]
        for sheet in part.sheets:
            blocks += [f"**{sheet.title}**", _table(sheet)]
    return "\n\n".join([*blocks, *LEGEND]) + "\n"


def write_records(path: Path, comparison: Comparison) -> None:
    records = comparison.records
    headings = list(dict.fromkeys(key for record in records for key in record))
    write_csv(path, headings, (tuple(map(record.get, headings)) for record in records))


def _table(sheet: Sheet) -> str:
    columns = [
        [_text(heading.title), "---" if heading.scale is None else "--:", *(_cell(cell, heading) for cell in cells)]
        for heading, cells in sheet.columns.items()
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _cell(cell: Cell, heading: Heading) -> str:
    if isinstance(cell, Figure):
        return " ± ".join(f"{value:,.{heading.decimals}f}" for value in cell if value is not None)
    return _text(cell or "")


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
