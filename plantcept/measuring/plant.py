"""Measures one plant, and keeps only what the table, the tracks and the report need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from plantcept import registry
from plantcept.cleaning.cleaner import Cleaning, find_plant
from plantcept.cleaning.known_size import KnownSize
from plantcept.cleaning.parts import Part, tally
from plantcept.cloud import Cloud
from plantcept.conventions import CONFIDENCE
from plantcept.data.valid_points import as_surface
from plantcept.inference.lazy_model import Model, has_organs
from plantcept.io.class_fields import classes_in
from plantcept.labels import suggest_labels
from plantcept.measuring.options import MeasureOptions
from plantcept.measuring.relabelling import Relabelled, numbered_like, relabelled
from plantcept.measuring.structure import Structure, structure_of
from plantcept.report import Preview, preview
from plantcept.traits import Footing, Measurement, Specimen, measure_specimen
from plantcept.traits.foliage import Foliage, foliage_of
from plantcept.traits.records import flags
from plantcept.traits.tracking.leaflets import Leaves
from plantcept.traits.tracking.mistakes import Mistakes
from plantcept.traits.tracking.shoot import Shoot, describe_shoot
from plantcept.up import axis_along, up_from_labels

_FEWEST_UNLABELLED = 50  # rows that may be a pot or the ground
_ON_AN_AXIS = 15.0  # degrees: a lying plant that is this near an axis was probably scanned with that one up
_LYING = {
    "measured": "the plant lay on its side, unlike in its other scans, and was stood up",
    "tracked": "the plant lies on its side, and was measured as it lies",
}


class Correction(NamedTuple):
    """What a plant's other scans show about this one. One that lies is `stood_up` to be tracked, or measured too."""

    stood_up: Literal["", "tracked", "measured"] = ""
    mistakes: Mistakes = Mistakes()
    leaves: Leaves = ()


@dataclass(frozen=True)
class Measured:
    measurements: Sequence[Measurement]
    shoot: Shoot | None
    preview: Preview
    estimated_up: np.ndarray | None
    remarks: Sequence[str]  # each is completed by the names of the scans that it applies to
    is_meaningless: bool  # as when it shows no plant
    structure: Structure | None = None
    foliage: Foliage | None = None  # of a plant of a plot
    is_predicted: bool = False  # its labels are a model's, and may be corrected


def measure_plant(
    cloud: Cloud,
    options: MeasureOptions,
    model: Model | None,
    tracked: bool,
    likely_up: str | None = None,
    ground: Footing | None = None,
    correction: Correction | None = None,
) -> Measured:
    """Without a `model`, the cloud has labels of its own. `ground` is that of the plot which it was split from."""
    is_estimated, remarks = cloud.up is None, []
    cloud = replace(cloud, up=cloud.up or likely_up)
    stood_up, mistakes, leaves = correction or Correction()
    changed: Relabelled | None = None
    cleaning: Cleaning | None
    leaf_instance, doubt, caveat, is_meaningless = _leaf_instance(cloud, options), "", "", False
    if model and model.labels(cloud):
        remarks += model.remarks() + _unused_labels(cloud)
        found = model.load()(cloud, clean=options.clean)
        if stood_up:  # the model labels a plant better on its own axis
            again = model.load()(replace(cloud, up=None), clean=options.clean)
            found = replace(again, cloud=numbered_like(again.cloud, found.cloud), up=found.up)
        cleaning, doubt, is_meaningless = found.cleaning, found.doubt, found.is_meaningless
        changed = relabelled(found.cloud, mistakes)
        cloud = replace(changed.cloud, up=axis_along(found.up))
        leaf_instance, caveat = model.run.leaf_instance, model.run.caveat
        remarks += [f"cleaning removed {what}" for what in _removed(cleaning)]
        if doubt:
            remarks.append(f"flagged{', and left out of growth and groups' if is_meaningless else ''} ({doubt})")
    else:
        # The labels say what is plant. What they leave out may still show where the soil is.
        has_rest = options.clean and int(np.count_nonzero(np.asarray(cloud.segment) < 0)) >= _FEWEST_UNLABELLED
        cleaning = find_plant(replace(cloud, classes=()), has_rest) if has_rest or options.known_size else None
    own_unit = cloud.unit
    cloud, footing, factor = _in_known_size(as_surface(cloud), options.known_size, cleaning, ground)
    if options.scan.leaflets or any(each.name.casefold().startswith("leaflet") for each in cloud.classes):
        leaf_instance = "leaflet"
    plant = standing = Specimen(cloud, leaf_instance, options.diameter_height, footing, leaves)
    if stood_up:
        footing = footing or Footing(up_from_labels(cloud, _ON_AN_AXIS), np.empty((0, 3)))
        standing = Specimen(replace(cloud, up=None), leaf_instance, options.diameter_height, footing, leaves)
        plant = standing if stood_up == "measured" else plant
    traits = measure_specimen(plant, options.crop)

    measurements = [_cautioned(each, doubt, caveat) for each in traits.measurements]
    if is_estimated:
        remarks.append(f"without --up, up was estimated as {axis_along(traits.up) or 'a slanting axis'}")
        measurements = list(map(_flagged, measurements)) if plant.has_up else measurements
    if stood_up:
        remarks.append(_LYING[stood_up])
        measurements = [_cautioned(m, _LYING[stood_up]) if _needs_up(m.trait) else m for m in measurements]
    if changed and changed.done:
        remarks += [f"to agree with the plant's other scans, {what}" for what in dict.fromkeys(changed.done)]
        measurements = [_told(each, changed) for each in measurements]
    if leaves:
        remarks.append("leaflets were gathered into leaves as in the plant's other scans")
    if cloud.unit is None:
        remarks.append("without --unit, sizes are in scan units")
    shoot = describe_shoot(plant, standing) if tracked and not is_meaningless else None
    estimated_up = traits.up if is_estimated else None
    structure, foliage = structure_of(traits, own_unit, factor), foliage_of(plant, factor, doubt) if ground else None
    shown, is_predicted = preview(cloud, traits), changed is not None
    return Measured(measurements, shoot, shown, estimated_up, remarks, is_meaningless, structure, foliage, is_predicted)


def _leaf_instance(cloud: Cloud, options: MeasureOptions) -> str:
    """A user's own ids are leaves, unless the crop says otherwise.

    Those that `segment` wrote are the default model's blades, unless the crop has a model of its own.
    """
    is_predicted = options.scan.labels is None and CONFIDENCE in cloud.fields and classes_in(cloud.fields)
    if is_predicted and options.crop not in registry.names("weights"):
        return "mixed"
    if options.crop:
        return registry.load("datasets", registry.load("crops", options.crop).dataset).leaf_instance
    return "leaf"


def _in_known_size(
    cloud: Cloud, size: KnownSize | None, cleaning: Cleaning | None, footing: Footing | None
) -> tuple[Cloud, Footing | None, float]:
    """The cloud and what it stands on, in mm if something in it has a known size, and the factor of that."""
    if cleaning and cleaning.up is not None and (footing is None or (cleaning.part == Part.POT).any()):
        footing = Footing(cleaning.up, cleaning.soil)
    if cleaning is None or size is None:
        return cloud, footing, 1.0
    factor = cleaning.millimetres_per_unit(size)
    cloud = replace(cloud, coord=cloud.coord * factor, unit="mm")
    return cloud, footing and replace(footing, soil=footing.soil * factor), factor


def _unused_labels(cloud: Cloud) -> list[str]:
    if has_organs(cloud):
        return ["the model's labels were measured, not those in the file"]
    if not cloud.classes and suggest_labels(cloud.fields):
        return ["the model's labels were measured; if a column holds your own, give --labels"]
    return []


def _cautioned(measurement: Measurement, *cautions: str) -> Measurement:
    return measurement if measurement.value is None else replace(measurement, flag=flags(measurement.flag, *cautions))


def _told(measurement: Measurement, changed: Relabelled) -> Measurement:
    if measurement.trait in ("leaf_count", "leaflet_count"):
        return _cautioned(measurement, *dict.fromkeys(changed.done))
    is_changed = measurement.organ in ("leaf", "leaflet") and measurement.organ_id in changed.blades
    return _cautioned(measurement, "corrected to agree with the other scans") if is_changed else measurement


def _removed(cleaning: Cleaning) -> list[str]:
    """What is worth a remark. Nearly every scan has a few floaters."""
    counts = tally(cleaning.part, (Part.POT, Part.GROUND, Part.FLOATERS, Part.NOISE))
    words = {"pot": "a pot", "ground": "the ground or a table"}
    return [
        words.get(name, name) for name, count in counts.items() if name in words or count > len(cleaning.part) / 200
    ]


def _flagged(measurement: Measurement) -> Measurement:
    """For an axis that was estimated here, and so looked to `measure_specimen` as if it were known."""
    return _cautioned(measurement, "up axis estimated") if _needs_up(measurement.trait) else measurement


@cache
def _needs_up(trait: str) -> bool:
    return registry.load("traits", trait).needs_up
