"""What every trait must do."""

from __future__ import annotations

import math
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from plantcept.checks.case import Subject, expect
from plantcept.checks.plant import grown
from plantcept.errors import PlantceptError
from plantcept.labels.kinds import kind_of
from plantcept.traits import Organ, Reading, Specimen

_POWERS = {"mm": 1, "mm2": 2, "mm3": 3, "deg": 0, "count": 0, "ratio": 0, "mm2/mm3": -1}


def declares_its_organ_and_unit(subject: Subject) -> None:
    """Set `organ` to a name such as "leaf" or "plant", and `unit` to mm, mm2, mm3, deg, count, ratio or mm2/mm3. The
    class is built without arguments."""
    trait = subject.plugin()
    expect(isinstance(getattr(trait, "organ", None), str), "it names no organ")
    expect(getattr(trait, "unit", None) in _POWERS, f"its unit is {getattr(trait, 'unit', None)!r}")


def measures_a_clean_organ(subject: Subject) -> None:
    """Return a finite number, or a `Reading` of one, for an organ of some hundred points without a flaw."""
    _clean_value(subject, 1)


def refuses_too_few_points(subject: Subject) -> None:
    """Call `organ.require(count)` first, or raise `PlantceptError` with the reason, which the table shows as a flag."""
    trait = subject.plugin()
    for count in (1, 3):
        organ = _organ(trait)
        organ.points, organ.spacing = organ.points[:count], organ.spacing[:count]
        with suppress(PlantceptError):
            _measured(trait, organ)


def scales_as_its_unit_says(subject: Subject) -> None:
    """Correct `unit`, or the formula. Points are in mm already."""
    trait = subject.plugin()
    small, large = (_clean_value(subject, scale) for scale in (1, 2))
    if small and large:
        power, expected = math.log2(abs(large / small)), _POWERS.get(trait.unit, 0)
        finding = f"a plant twice the size gives {large / small:.2g} times the value, but its unit is {trait.unit}"
        expect(abs(power - expected) < 0.5, finding)


def repeats_itself(subject: Subject) -> None:
    """Seed any random numbers, and copy `organ.points` before changing them, since other traits read them too."""
    trait = subject.plugin()
    organ = _organ(trait)
    first, second = _clean_value(subject, 1), _measured(trait, organ)
    expect(np.array_equal(organ.points, _organ(trait).points), "it changed the organ's points")
    expect(first == second, f"one organ gave {first} and then {second}")


@lru_cache(maxsize=2)
def _clean_value(subject: Subject, scale: int) -> float:
    return _measured(trait := subject.plugin(), _organ(trait, scale))


def _organ(trait: Any, scale: int = 1) -> Organ:
    kind = kind_of(trait.organ)
    is_known = kind in ("plant", "branch") or any(each.name == kind for each in grown().classes)
    return deepcopy(_specimen("fruit" if is_known else kind, scale)).organs(kind)[-1]


@lru_cache(maxsize=4)
def _specimen(fruit_name: str, scale: int) -> Specimen:
    """The fruit stands in for any kind of organ that the plant lacks."""
    cloud = grown()
    classes = tuple(replace(each, name=fruit_name) if each.name == "fruit" else each for each in cloud.classes)
    return Specimen(replace(cloud, coord=scale * cloud.coord, classes=classes))


def _measured(trait: Any, organ: Organ) -> float:
    with np.errstate(divide="raise", invalid="raise"):
        found = trait(organ)
    expect(found is not None, "it gave None for a clean organ")
    value = float(found.value if isinstance(found, Reading) else found)
    expect(math.isfinite(value), f"an organ of {len(organ.points)} points gave {value}")
    return value
