"""Labels that leave a choice of classes, such as "stem or fruit" in a set that does not tell ears from the stalk."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from plantcept.cloud import Cloud, OrganClass


def alternatives(name: str) -> list[str]:
    return re.split(r"[\s_]+or[\s_]+", name.casefold())


def choices(name: str, classes: Sequence[OrganClass]) -> list[OrganClass]:
    """Those of `classes` that a name leaves to choose from, in its order. A plain name has none."""
    by_name, names = {each.name.casefold(): each for each in classes}, alternatives(name)
    return [by_name[each] for each in names if each in by_name and len(names) > 1]


def definite(classes: Sequence[OrganClass]) -> tuple[OrganClass, ...]:
    """Without those that are only a choice between others."""
    return tuple(each for each in classes if not choices(each.name, classes))


def settled(truth: Cloud, predicted: np.ndarray, classes: Sequence[OrganClass]) -> np.ndarray:
    """The true classes with each choice made: as `predicted` if that is allowed, and otherwise the first allowed."""
    segment = np.asarray(truth.segment)
    for each in truth.classes:
        if allowed := [own.id for own in choices(each.name, classes)]:
            chosen = np.where(np.isin(predicted, allowed), predicted, allowed[0])
            segment = np.where(truth.segment == each.id, chosen, segment)
    return segment
