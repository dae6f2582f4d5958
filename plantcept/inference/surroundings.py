"""How pot and ground meet a model, or labels, that have a class for them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.cleaning.cleaner import Cleaning
from plantcept.cleaning.parts import SUPPORT, Part
from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import REMOVED
from plantcept.labels.kinds import kind_of
from plantcept.ops.geometry.columns import norms

_CONTEXT = 0.25  # times the plant's points
_SURROUNDINGS = ("table", "floor", "background", "ground")
_PREFERRED = {
    Part.SOIL: ("soil", "substrate", "pot"),
    Part.POT: ("pot",),
    Part.GROUND: _SURROUNDINGS,
    Part.CLUTTER: _SURROUNDINGS,
}


def class_of_parts(classes: Sequence[OrganClass]) -> np.ndarray:
    """The id that each Part gets: that of the class for soil, pot or such whose name suits it best, or REMOVED."""
    ids = np.full(len(Part), REMOVED)
    if ground := [each for each in classes if kind_of(each.name) == "ground"]:
        for part, words in _PREFERRED.items():
            named = (each for word in words for each in ground if word in each.name.casefold())
            ids[part] = next(named, ground[0]).id
    return ids


def shown_to_model(cleaning: Cleaning, classes: Sequence[OrganClass]) -> Cloud:
    """The plant. A model that was trained with soil also sees some around its foot, but not so much as to dwarf it."""
    valid, is_shown = cleaning.valid, cleaning.valid_part == Part.PLANT
    if len(cleaning.soil) and class_of_parts(classes)[Part.SOIL] != REMOVED:
        rows = np.flatnonzero(np.isin(cleaning.valid_part, SUPPORT))
        distance = norms(valid.coord[rows] - np.median(cleaning.soil, axis=0))
        is_shown[rows[distance.argsort()[: int(_CONTEXT * np.count_nonzero(is_shown))]]] = True
    return valid if is_shown.all() else valid[is_shown]
