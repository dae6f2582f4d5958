"""How names and units are written for readers."""

from __future__ import annotations

import re


def trait_title(trait: str) -> str:
    return trait.replace("_", " ")


def organ_trait_title(organ: str, trait: str) -> str:
    """With the organ, unless the name says it: several kinds of organ have an insertion height."""
    return trait_title(trait) + ("" if organ == "plant" or trait.startswith(organ) else f" ({organ})")


def unit_symbol(unit: str) -> str:
    """mm2 as mm², and deg as °."""
    return "°" if unit == "deg" else re.sub(r"(?<=[a-z])[23]\b", lambda power: "²³"[int(power[0]) - 2], unit)


def axis_unit(unit: str) -> str:
    """The unit for a chart's axis, where a lone ° would be hard to see."""
    return "degrees" if unit == "deg" else unit_symbol(unit)
