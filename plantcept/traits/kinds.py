"""Recognises classes by their usual names."""

from __future__ import annotations

import re

_NAMES = {
    "leaf": "leaf leaves leafs leaflet leaflets blade blades leafblade lamina",
    "stem": "stem stems stalk stalks mainstem mainstems culm",
    "petiole": "petiole petioles",
    "fruit": "fruit fruits berry berries",
    "flower": "flower flowers",
    "ground": "soil ground pot pots background substrate floor table",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def kind_of(name: str) -> str:
    """Leaf, stem, petiole, fruit, flower or ground. Any other class is a kind of its own."""
    return _KINDS.get(plain(name), plain(name))
