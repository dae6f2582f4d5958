"""The classes of a plot. An instance is a whole plant."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE

GROUND = OrganClass("ground", 0)  # with its weeds
PLANT = OrganClass("plant", 1, counted=True)
PLANT_FIELD = "plant_id"  # in a scan whose instances are organs


def plant_class(classes: Sequence[OrganClass]) -> OrganClass | None:
    return next((each for each in classes if each.counted and each.name.casefold() in ("plant", "plants")), None)


def own_plant_ids(cloud: Cloud) -> np.ndarray | None:
    """Each point's plant or -1, if the scan's labels or an earlier `segment` tell its plants apart."""
    if (plant := plant_class(cloud.classes)) and cloud.instance is not None:
        return np.where(cloud.segment == plant.id, cloud.instance, NO_INSTANCE)
    if cloud.classes and (ids := cloud.fields.get(PLANT_FIELD)) is not None and ids.dtype.kind in "iuf":
        return np.where(ids >= 0, ids, NO_INSTANCE).astype(int)
    return None
