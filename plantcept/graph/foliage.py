"""What one plant's leaves say about each other: above its first few, they are all simple or all compound."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from plantcept.graph.plant_graph import Lateral, Part, PlantGraph
from plantcept.ops.cells import rows_by_label
from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import norms

_JUVENILE = 4  # simple leaves that may come first: two cotyledons, and a pair such as a bean's
_TOGETHER = 1.0  # how far apart the bases of a young leaf's leaflets may be, in their sizes
_ASTRAY = 0.8  # and how far one may be from the rest of a leaf that was found


def is_compound_leaved(graph: PlantGraph) -> bool:
    """Whether the compound leaves that were found outweigh the simple ones that cannot be juvenile."""
    leaves, juvenile = graph.of_kind("leaf"), _juvenile(graph)
    simple = [leaf for leaf in leaves if len(leaf.parts) == 1 and leaf not in juvenile]
    return _area([leaf for leaf in leaves if len(leaf.parts) > 1]) > _area(simple)


def gather_strays(graph: PlantGraph) -> bool:
    """Join the leaflets whose stalks are too short or too crowded to be followed, as those of young leaves are."""
    leaves, juvenile = graph.of_kind("leaf"), _juvenile(graph)
    compound = [leaf for leaf in leaves if len(leaf.parts) > 1]
    strays = [leaf for leaf in leaves if len(leaf.parts) == 1 and leaf not in juvenile]
    if not strays or not compound:
        return False
    usual = np.quantile([len(leaf.parts) for leaf in compound], 0.75)
    bases, sizes = np.array([leaf.parts[0].base for leaf in strays]), np.array([leaf.parts[0].size for leaf in strays])
    is_near = norms(bases[:, None] - bases) < _TOGETHER * np.minimum.outer(sizes, sizes)
    for rows in rows_by_label(connected_pieces(np.indices(is_near.shape)[1], is_near)):
        # The leaves of a bud differ in size more than their leaflets do.
        for group in np.array_split(rows[np.argsort(-sizes[rows])], max(round(len(rows) / usual), 1)):
            own = [strays[each] for each in group]
            host = min(compound, key=lambda leaf: _apart(own[0].parts[0], leaf))
            fits = len(own) < 3 and len(host.parts) + len(own) <= usual and _apart(own[0].parts[0], host) < _ASTRAY
            _join(host if fits else own.pop(0), own)
    return any(stray not in stray.parent.borne for stray in strays)


def gather_known(graph: PlantGraph, leaf_of: Mapping[int, int]) -> None:
    """Join the blades, by their ids, that are known to be one leaf, wherever their stalks seem to lead."""
    hosts: dict[int, Lateral] = {}
    for leaf in sorted(graph.of_kind("leaf"), key=lambda leaf: -_area([leaf])):
        if leaf.parts[0].id in leaf_of and (host := hosts.setdefault(leaf_of[leaf.parts[0].id], leaf)) is not leaf:
            _join(host, [leaf])


def _juvenile(graph: PlantGraph) -> list[Lateral]:
    leaves = [leaf for leaf in graph.stem.borne if leaf.kind == "leaf"]
    first = next((leaf.place + graph.stem.radius(leaf.place) for leaf in leaves if len(leaf.parts) > 1), np.inf)
    low = [*leaves[:2], *(leaf for leaf in leaves[2:_JUVENILE] if leaf.place <= first)]
    return [leaf for leaf in low if len(leaf.parts) == 1]


def _area(leaves: Sequence[Lateral]) -> float:
    return sum(part.size**2 for leaf in leaves for part in leaf.parts)


def _apart(blade: Part, leaf: Lateral) -> float:
    """From the blade to the nearest leaflet, in their sizes, with a penalty for unlike ones."""
    centres, sizes = np.array([part.centre for part in leaf.parts]), np.array([part.size for part in leaf.parts])
    return float((norms(centres - blade.centre) / (blade.size + sizes) + np.abs(np.log(blade.size / sizes)) / 2).min())


def _join(leaf: Lateral, others: Sequence[Lateral]) -> None:
    for other in others:
        leaf.parts += other.parts
        other.parent.borne.remove(other)
