"""Understands traits and units as people write them, such as "Leaf area (cm²)" or "height_cm"."""

from __future__ import annotations

import math
import re
import unicodedata
from dataclasses import dataclass

from plantcept import registry
from plantcept.conventions import MILLIMETRES_PER_UNIT, UNIT_SPELLINGS
from plantcept.errors import PlantceptError

_LENGTHS = {name: MILLIMETRES_PER_UNIT[unit] for name, unit in UNIT_SPELLINGS.items()} | {"dm": 100.0}
# Each spelling, with the unit of the trait table that it converts to and the factor.
_UNITS = {
    **{
        name + power: (f"mm{power}", size ** int(power or 1))
        for name, size in _LENGTHS.items()
        for power in ("", "2", "3")
    },
    **dict.fromkeys(("ml", "cc"), ("mm3", 1000.0)),
    **dict.fromkeys(("deg", "degree", "degrees", "°"), ("deg", 1.0)),
    **dict.fromkeys(("rad", "radians"), ("deg", 180 / math.pi)),
    **dict.fromkeys(("count", "n", "no", "number"), ("count", 1.0)),
    "ratio": ("ratio", 1.0),
    "mm2/mm3": ("mm2/mm3", 1.0),
    "cm2/cm3": ("mm2/mm3", 0.1),
}
_NEED_NO_UNIT = ("count", "ratio", "deg")

_SPELLINGS = {
    "plant_height": "height shootheight",
    "canopy_width": "plantwidth canopydiameter crownwidth",
    "leaf_count": "leaves nleaves numleaves numberofleaves noofleaves",
    "fruit_count": "fruits nfruits numberoffruits fruitnumber berrycount",
    "flower_count": "flowers nflowers numberofflowers flowernumber",
    "total_leaf_area": "totalarea plantleafarea leafareatotal",
    "stem_diameter": "stemdiam stemthickness stemwidth stalkdiameter",
    "leaf_length": "ll bladelength laminalength",
    "leaf_width": "lw bladewidth laminawidth maxleafwidth",
    "leaf_area": "la bladearea laminaarea",
    "leaf_inclination": "leafinclinationangle",
    "fruit_volume": "berryvolume",
    "fruit_diameter": "berrydiameter",
}
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_LAST_WORD = re.compile(r"(.+?)[_.,/ -]+(?:in[_ ])?((?:sq\.?_?)?[a-z]+[_^]?[23]?|°)")
_REPEAT = re.compile(r"[_. -]*(rep(eat|licate)?|r)?[_. #-]*\d+$")
_LEAF_NUMBER = re.compile(r"(?<![a-z])leaf[_. #-]*(\d+)")


@dataclass(frozen=True)
class Heading:
    """What a heading, or a name in a trait column, says. `rank` comes from one such as "leaf 3 area"."""

    trait: str
    unit: str
    rank: int | None = None


class TraitNames:
    """The installed traits, under their usual names."""

    def __init__(self) -> None:
        installed = registry.names("traits")
        usual = {word: trait for trait, words in _SPELLINGS.items() if trait in installed for word in words.split()}
        self._traits = usual | {_letters(trait): trait for trait in installed}

    def understand(self, text: str, organ: str = "") -> Heading | None:
        """None if it names no trait. A bare "length" or "area" is that of `organ`."""
        name, unit, rank = unicodedata.normalize("NFKC", text).casefold(), "", None
        if bracket := _BRACKETS.search(name):
            name, unit = _BRACKETS.sub("", name).strip("_ "), bracket[1].strip("_ ")
        if number := _LEAF_NUMBER.search(name):
            name, rank, organ = name.replace(number[0], "").strip("_ "), int(number[1]), "leaf"
        for whole in (name, _REPEAT.sub("", name)):
            readings = [(whole, unit)]
            if not unit and (split := _LAST_WORD.fullmatch(whole)) and _plain_unit(split[2]) in _UNITS:
                readings.append((_REPEAT.sub("", split[1]), split[2]))
            for words, own_unit in readings:
                if trait := self._traits.get(_letters(organ + words)) or self._traits.get(_letters(words)):
                    return Heading(trait, own_unit, rank)
        return None


def conversion(given: str, wanted: str) -> float | None:
    """The factor from a unit as the user wrote it to the trait's own; None if one is needed and none is given."""
    if not given.strip("-"):
        return 1.0 if wanted in _NEED_NO_UNIT else None
    unit, factor = _UNITS.get(_plain_unit(given), ("", 0.0))
    if unit != wanted:
        examples = [name for name, (unit, _) in _UNITS.items() if unit == wanted][:3]
        raise PlantceptError(f"cannot be in {given}; its units are such as {', '.join(examples)}")
    return factor


def _plain_unit(text: str) -> str:
    unit = re.sub(r"[\s_^*.]", "", unicodedata.normalize("NFKC", text).casefold())
    return f"{unit[2:]}2" if unit.startswith("sq") else unit


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
