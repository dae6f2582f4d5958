"""What `--scale` says is in a scan, and how large it really is."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from plantcept.conventions import MILLIMETRES_PER_UNIT, UNIT_SPELLINGS
from plantcept.errors import PlantceptError

_FORM = re.compile(rf"(.+)=\s*(\d*\.?\d+)\s*({'|'.join(UNIT_SPELLINGS)})")


@dataclass(frozen=True)
class KnownSize:
    """The edge of a "cube", the width of the "pot", or the "distance" between two points that lie `span` apart."""

    thing: str
    millimetres: float
    span: float | None = None

    @classmethod
    def parse(cls, text: str) -> KnownSize:
        match = _FORM.fullmatch(text.strip().lower())
        if match and (millimetres := float(match[2]) * MILLIMETRES_PER_UNIT[UNIT_SPELLINGS[match[3]]]) > 0:
            thing = match[1].strip()
            if thing in ("cube", "pot"):
                return cls(thing, millimetres)
            if 0 < (span := _span(thing)) < math.inf:
                return cls("distance", millimetres, span)
        raise PlantceptError(f'--scale must be like cube=5cm, pot=200mm or "0,0,0 to 1.2,0,0.4=0.5m", not {text!r}')


def _span(text: str) -> float:
    """The distance in "x,y,z to x,y,z", or 0 if it is not that."""
    try:
        start, end = ([float(value) for value in point.split(",")] for point in text.split("to"))
    except ValueError:
        return 0.0
    return math.dist(start, end) if len(start) == len(end) == 3 else 0.0
