"""Labels the organs of every plant in a scan of several."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.cleaning.parts import Part
from plantcept.cloud import Cloud
from plantcept.conventions import CONFIDENCE, NO_INSTANCE, REMOVED
from plantcept.inference.learnt_splitter import splitter_of
from plantcept.inference.segmenter import Segmenter, carried_fields
from plantcept.inference.surroundings import class_of_parts
from plantcept.io import class_field
from plantcept.labels.plots import PLANT_FIELD, plant_class
from plantcept.plots.census import numbers_of
from plantcept.plots.field import FieldInMemory
from plantcept.plots.plan import PlotPlan


def segment_plot(field: FieldInMemory, plan: PlotPlan | None, segmenter: Segmenter, clean: bool) -> Cloud:
    """Organ ids are unique in the scan, and PLANT_FIELD has each point's plant. A model of plots gives no organs."""
    cloud, classes = field.cloud, segmenter.classes
    whole = plant_class(classes)
    plants = list(splitter_of(segmenter if whole else None).plants(field, plan))
    numbers = numbers_of(field, [plant.place for plant in plants])

    segment = np.where(np.isfinite(cloud.coord).all(axis=1), class_of_parts(classes)[Part.GROUND], REMOVED)
    instance, plant_id = np.full((2, len(cloud)), NO_INSTANCE, np.int32)
    beliefs = {class_field(each): (segment == each.id).astype(np.float32) for each in classes}
    confidence, organs = (segment != REMOVED).astype(np.float32), 0
    for at in np.argsort(numbers):
        rows, plant_id[plants[at].rows] = plants[at].rows, numbers[at]
        if whole:
            segment[rows], instance[rows] = whole.id, numbers[at]
            confidence[rows] = plants[at].place.score
            for name, belief in beliefs.items():
                belief[rows] = name == class_field(whole)
            continue
        found = segmenter(replace(plants[at].cloud, up=field.axis), clean=clean)
        segment[rows], confidence[rows] = found.cloud.segment, found.cloud.fields[CONFIDENCE]
        if found.cloud.instance is not None:
            instance[rows] = np.where(found.cloud.instance < 0, NO_INSTANCE, found.cloud.instance + organs)
            organs += len(found.scores)
        for name, belief in beliefs.items():
            belief[rows] = found.cloud.fields[name]
    fields = {**carried_fields(cloud), **beliefs, CONFIDENCE: confidence, PLANT_FIELD: plant_id}
    has_organs = segmenter.plan.postprocessor != "none"
    return replace(cloud, segment=segment, instance=instance if has_organs else None, classes=classes, fields=fields)
