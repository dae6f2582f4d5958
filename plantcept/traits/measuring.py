"""Takes every installed trait of every organ."""

from __future__ import annotations

import math
from functools import cache

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError, PluginError
from plantcept.interfaces import Trait
from plantcept.traits.kinds import kind_of
from plantcept.traits.records import Mark, Measurement, PlantTraits, Reading
from plantcept.traits.specimen import Organ, Specimen

_ORDER = ("plant", "stem", "petiole", "leaf", "fruit", "flower")
_WITHOUT_UNIT = {"mm": "scan units", "mm2": "scan units2", "mm3": "scan units3", "mm2/mm3": "1/scan units"}


def measure_plant(
    cloud: Cloud, *, crop: str | None = None, leaf_instance: str = "leaf", diameter_height: float = 20.0
) -> PlantTraits:
    """Measure the one plant in a labelled cloud."""
    if cloud.segment is None:
        raise PlantceptError(f"{cloud.name} has no labels; segment it first")
    plant = Specimen(cloud, diameter_height)
    measurements, marks = [], []
    for name, trait in _installed(tuple(registry.names("traits"))):
        if trait.crop not in (None, crop):
            continue
        kind = kind_of(trait.organ)
        unit = trait.unit if plant.has_unit else _WITHOUT_UNIT.get(trait.unit, trait.unit)
        called = leaf_instance if kind == "leaf" else kind
        for organ in plant.organs(kind) if kind in {"plant", *plant.kinds} else []:
            reading = _read(trait, organ)
            value = reading.value if math.isfinite(reading.value) else None
            measurements.append(Measurement(called, organ.id, name, value, unit, trait.trait_id, reading.flag))
            if reading.line is not None:
                marks.append(Mark(called, organ.id, reading.kind, plant.in_scan(reading.line)))
    return PlantTraits(measurements, marks, plant.up, plant.in_scan(plant.base))


def _read(trait: Trait, organ: Organ) -> Reading:
    try:
        result = trait(organ)
        return result if isinstance(result, Reading) else Reading(float(result))
    except Exception as error:
        return Reading(math.nan, str(error))


@cache
def _installed(names: tuple[str, ...]) -> list[tuple[str, Trait]]:
    traits = []
    for name in names:
        try:
            traits.append((name, registry.load("traits", name)()))
        except PluginError:
            continue
    return sorted(traits, key=lambda each: _ORDER.index(each[1].organ) if each[1].organ in _ORDER else len(_ORDER))
