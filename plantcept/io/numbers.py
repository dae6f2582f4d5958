"""Numbers as people write them, in text scans and in spreadsheets: with either decimal mark, or missing."""

from __future__ import annotations

import math
import re

MISSING = ("", "NA", "N/A", "#N/A", "NULL", "None", "-nan(ind)", "nan(ind)", "1.#QNAN", "-1.#IND")
THOUSANDS = re.compile(r"[-+]?\d{1,3}([\s,.'\u2019]\d{3})+([.,]\d*)?")
FRACTION_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

_MISSING = {spelling.lower() for spelling in MISSING}


def to_number(cell: str) -> float | None:
    """A missing value is NaN, and a word is None."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if cell.lower() in _MISSING else None


def is_number(cell: str) -> bool:
    """Whether a cell stands for a number, even a missing or unreadable one."""
    return cell[-1:] not in ("", ",") and (to_number(cell) is not None or THOUSANDS.fullmatch(cell) is not None)
