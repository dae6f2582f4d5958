"""What a page is made of. `view` names the script that draws a block from its `data()`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol


class Block(Protocol):
    view: ClassVar[str]

    def data(self) -> Any: ...


@dataclass(frozen=True)
class Section:
    """A heading over blocks. Without any blocks, it is left off the page."""

    title: str
    blocks: Sequence[Block]
    intro: str = ""


@dataclass(frozen=True)
class Column:
    """All text, or numbers with None for gaps. Numbers show four digits unless `decimals` is given.

    `menu` offers the column's values as a filter, or their items if a `separator` is given. `wrap` lets long text
    break, and `shades` tint cells from 0 to 1.
    """

    title: str
    values: Sequence[str] | Sequence[float | None]
    unit: str = ""
    decimals: int | None = None
    menu: bool = False
    separator: str = ""
    wrap: bool = False
    shades: Sequence[float] | None = None

    def data(self) -> dict[str, Any]:
        values: Sequence[Any] = self.values
        if not (values and isinstance(values[0], str)):
            return vars(self) | {"values": _numbers(values)}
        codes: dict[str, int] = {}
        return vars(self) | {"values": [codes.setdefault(text, len(codes)) for text in values], "levels": list(codes)}


@dataclass(frozen=True)
class Table:
    view: ClassVar[str] = "table"

    columns: Sequence[Column]
    title: str = ""

    def data(self) -> dict[str, Any]:
        return {"title": self.title, "columns": [column.data() for column in self.columns]}


@dataclass(frozen=True)
class Series:
    """`low` and `high` are the ends of error bars, and `labels` name the points.

    `colour` is a number in the palette, by default the series' own. `rows` link points to the page's trait table.
    """

    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    low: Sequence[float | None] = ()
    high: Sequence[float | None] = ()
    labels: Sequence[str] = ()
    colour: int | None = None
    rows: Sequence[int | None] = ()

    def data(self) -> dict[str, Any]:
        numbers = {name: _numbers(getattr(self, name)) for name in ("x", "y", "low", "high")}
        return {name: value for name, value in (vars(self) | numbers).items() if value not in (None, (), [])}


@dataclass(frozen=True)
class Chart:
    """The style "agreement" is dots on equal axes, with y = x. With `categories`, x is a place among them."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    style: Literal["lines", "dots", "agreement"] = "lines"
    categories: Sequence[str] = ()
    caption: str = ""

    def data(self) -> dict[str, Any]:
        return vars(self) | {"series": [each.data() for each in self.series]}


@dataclass(frozen=True)
class Charts:
    """Named sets of charts. One set shows at a time, chosen in a menu with the label `menu`."""

    view: ClassVar[str] = "charts"

    sets: Sequence[tuple[str, Sequence[Chart]]]
    menu: str = ""

    def data(self) -> dict[str, Any]:
        sets = [{"name": name, "charts": [chart.data() for chart in charts]} for name, charts in self.sets]
        return {"menu": self.menu, "sets": sets}


@dataclass(frozen=True)
class Lines:
    view: ClassVar[str] = "lines"

    lines: Sequence[str]

    def data(self) -> list[str]:
        return list(self.lines)


def _numbers(values: Iterable[float | None]) -> list[float | None]:
    """The values for JSON: None unless finite, and fractions rounded to six digits to keep the page small."""
    return [
        None if value is None or not math.isfinite(value) else int(value) if value % 1 == 0 else float(f"{value:.6g}")
        for value in values
    ]
