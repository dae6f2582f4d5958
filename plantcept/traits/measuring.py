"""Measures every installed trait on every organ."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.data.mesh_surface import is_mesh
from plantcept.data.valid_points import as_surface
from plantcept.errors import PlantceptError, PluginError
from plantcept.graph.moving import moved
from plantcept.graph.plant_graph import PlantGraph
from plantcept.interfaces import Reading, Trait
from plantcept.labels.kinds import kind_of
from plantcept.ops.runtime.blas import on_one_blas_thread
from plantcept.traits.records import Footing, Mark, Measurement, PlantTraits, flags
from plantcept.traits.specimen import Organ, Specimen

_ORDER = {"plant": 0, "stem": 1, "branch": 2, "petiole": 3, "leaf": 4, "leaflet": 5, "fruit": 6, "flower": 7}
_WITHOUT_UNIT = {"mm": "scan units", "mm2": "scan units2", "mm3": "scan units3", "mm2/mm3": "1/scan units"}
_PLAUSIBLE_MM = (5.0, 12_000.0)


def measure_plant(
    cloud: Cloud,
    *,
    crop: str | None = None,
    leaf_instance: str = "leaf",
    diameter_height: float | None = None,
    footing: Footing | None = None,
) -> PlantTraits:
    """Measure the one plant in a labelled cloud.

    crop             Adds the traits that are defined for this crop only.
    leaf_instance    Whether one instance of the leaf class is a "leaf" or a "leaflet", or "mixed" if it is any blade.
                     Unless it is a leaf, leaflets are gathered into leaves.
    diameter_height  How far above its base the stem's diameter is taken, in mm. By default, on an internode.
    footing          Where the soil was and which way is up, if the labels do not show it.
    """
    cloud = as_surface(cloud) if is_mesh(cloud) else cloud
    return measure_specimen(Specimen(cloud, leaf_instance, diameter_height, footing), crop)


@on_one_blas_thread
def measure_specimen(plant: Specimen, crop: str | None = None) -> PlantTraits:
    """`measure_plant`, for a caller that has further use for the organs."""
    absurd = _absurd_size(plant)
    measurements, marks = [], []
    for name, trait in _installed(tuple(sys.path)):
        if trait.crop not in (None, crop):
            continue
        unit = trait.unit if plant.has_unit else _WITHOUT_UNIT.get(trait.unit, trait.unit)
        cautions = (
            absurd if trait.unit in _WITHOUT_UNIT else "",
            "up axis estimated" if trait.needs_up and not plant.has_up else "",
        )
        for kind, organ_id, reading in _readings(trait, plant):
            value = None if math.isnan(reading.value) else reading.value
            flag = reading.flag if value is None else flags(reading.flag, plant.caution(kind_of(kind)), *cautions)
            measurements.append(Measurement(kind, organ_id, name, value, unit, trait.trait_id, flag))
            if reading.line is not None:
                marks += [
                    Mark(kind, organ_id, reading.kind, plant.in_scan(each), name) for each in _pieces(reading.line)
                ]
    return PlantTraits(measurements, marks, plant.up, plant.in_scan(plant.base), _graph_in_scan(plant))


def _pieces(line: np.ndarray) -> list[np.ndarray]:
    first, *rest = np.split(line, np.flatnonzero(np.isnan(line).all(axis=1)))
    return [each for each in (first, *(each[1:] for each in rest)) if len(each)]


def _graph_in_scan(plant: Specimen) -> PlantGraph | None:
    try:
        return moved(plant.graph, plant.in_scan)
    except Exception:  # the traits that are read from it give the reason
        return None


def _readings(trait: Trait, plant: Specimen) -> Iterator[tuple[str, int | None, Reading]]:
    kinds = [kind for kind in (_kind(trait.organ), *trait.also) if plant.has(kind)]
    for kind in kinds or ([] if trait.organ == "leaflet" else [_kind(trait.organ)]):
        try:
            organs = plant.organs(kind)
        except PlantceptError as error:
            yield kind, None, Reading(math.nan, str(error))
            continue
        if kind == "stem" and not organs:
            yield kind, None, Reading(math.nan, "no points on the stem")
        yield from ((kind, organ.id, reading) for organ in organs if (reading := _read(trait, organ)))


def _kind(organ: str) -> str:
    return organ if organ == "leaflet" else kind_of(organ)


def _read(trait: Trait, organ: Organ) -> Reading | None:
    """NaN and the reason, if the trait gives no number."""
    try:
        with np.errstate(divide="raise", invalid="raise"):
            result = trait(organ)
        if result is None:
            return None
        reading = replace(result, value=float(result.value)) if isinstance(result, Reading) else Reading(float(result))
        if reading.line is not None:
            reading = replace(reading, line=np.asarray(reading.line, float).reshape(-1, 3))
    except PlantceptError as error:
        return Reading(math.nan, str(error))
    except Exception as error:  # a fit to odd points, or a plugin, may fail in any way; the other traits go on
        cause = str(error).strip().partition("\n")[0]
        return Reading(math.nan, f"could not be measured ({type(error).__name__}: {cause})")
    return reading if math.isfinite(reading.value) else Reading(math.nan, reading.flag or "no finite value")


def _absurd_size(plant: Specimen) -> str:
    if not plant.has_unit or len(plant.whole.points) < 10:
        return ""
    points = plant.whole.points
    size = max(np.ptp(points[:, 2]), 2 * np.hypot(*(points[:, :2] - plant.foot[:2]).T).max())
    plausible = _PLAUSIBLE_MM[0] <= size <= _PLAUSIBLE_MM[1]
    return "" if plausible else f"the plant would be {size / 1000:.3g} m in size: check the unit"


class _Broken(Trait):
    """Stands in the table for a plugin that could not be loaded."""

    organ, unit = "plant", "count"

    def __init__(self, error: Exception) -> None:
        self._reason = str(error)

    def __call__(self, organ: Organ) -> float:
        raise PlantceptError(self._reason)


@cache
def _installed(search_path: tuple[str, ...]) -> list[tuple[str, Trait]]:
    """Reading entry points takes a tenth as long as a plant, so it is done again only if the search path changes."""
    traits = []
    for name in registry.names("traits"):
        try:
            trait = registry.load("traits", name)()
            if not isinstance(trait.organ, str) or not isinstance(trait.unit, str):
                raise PluginError(f"the trait {name!r} must name its organ and unit")
        except Exception as error:  # a stranger's code may fail in any way
            trait = _Broken(error)
        traits.append((name, trait))
    return sorted(traits, key=lambda each: _ORDER.get(_kind(each[1].organ), len(_ORDER)))
