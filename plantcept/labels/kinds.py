"""Recognises classes by their usual names."""

from __future__ import annotations

import re

from plantcept.conventions import GROUND_NAMES
from plantcept.labels.alternatives import alternatives

_NAMES = {
    "leaf": "leaf leaves leaflet blade lamina cotyledon",
    "stem": "stem stalk mainstem culm",
    "branch": "branch branches",
    "petiole": "petiole",
    "fruit": "fruit berry berries",
    "flower": "flower",
    "ground": " ".join(GROUND_NAMES),
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}

STALKS = ("stem", "branch", "petiole")
COUNTED = ("leaf", "petiole", "fruit", "flower")
# What counts towards a plant's size. A stake or a label does not.
LIVING = (*STALKS, "leaf", "fruit", "flower", "plant", "crown", "sheath", "bud", "ear", "tassel", "panicle", "pod")


def kind_of(name: str) -> str:
    """Leaf, stem, branch, petiole, fruit, flower or ground, by the last word. Any other class is its own kind.

    A choice such as "stem or fruit" is of its first kind.
    """
    words = re.findall(r"[^\W\d_]+", alternatives(name)[0]) or [name]
    for word in (words[-1], words[-1].removesuffix("s")):
        if word in _KINDS or word in LIVING:
            return _KINDS.get(word, word)
    return name.casefold()
