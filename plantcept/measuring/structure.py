"""What the outputs need of a plant's graph, which is too large to keep for every scan."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plantcept.graph.junctions import part_junction
from plantcept.graph.moving import moved
from plantcept.graph.mtg import mtg_of
from plantcept.graph.plant_graph import Lateral, PlantGraph
from plantcept.ops.geometry.columns import norms
from plantcept.traits import PlantTraits

_DIGITS = 5  # of the plant's size, to which coordinates are kept


class Attachment(NamedTuple):
    """Where an organ joins its parent, which is named as in "stem", "branch 2" or "leaf 14"."""

    organ: str
    organ_id: int
    parent: str
    x: float
    y: float
    z: float


@dataclass(frozen=True)
class Structure:
    """All is in the scan's own frame and `unit`."""

    attachments: Sequence[Attachment]
    mtg: str
    unit: str


def structure_of(traits: PlantTraits, unit: str | None, factor: float = 1.0) -> Structure | None:
    """`factor` is that by which the scan was scaled before it was measured."""
    if traits.graph is None:
        return None
    graph = traits.graph if factor == 1 else moved(traits.graph, lambda points: points / factor)
    size = max([graph.stem.curve.length, *(lateral.reach for lateral in graph.laterals)])
    decimals = _DIGITS - math.ceil(math.log10(size)) if size > 0 else _DIGITS
    petioles = {
        mark.organ_id: mark.points[0] / factor
        for mark in traits.marks
        if (mark.organ, mark.trait) == ("petiole", "petiole_length") and mark.organ_id is not None
    }
    attachments = [
        Attachment(organ, int(id), parent, *(round(float(each), decimals) for each in position))
        for organ, id, parent, position in _attachments(graph, petioles)
    ]
    return Structure(attachments, mtg_of(graph, traits.base / factor, decimals), unit or "scan units")


def _attachments(graph: PlantGraph, petioles: Mapping[int, np.ndarray]) -> Iterator[tuple[str, int, str, np.ndarray]]:
    """A petiole with an id of its own starts where its line does, on the parent of the nearest leaf."""

    def parent(lateral: Lateral) -> str:
        return f"{bearer.kind} {bearer.id}" if (bearer := graph.bearer(lateral)) else "stem"

    for lateral in graph.laterals:
        yield lateral.kind, lateral.id, parent(lateral), lateral.position
        for part in lateral.parts if len(lateral.parts) > 1 else ():
            yield "leaflet", part.id, f"leaf {lateral.id}", part_junction(lateral, part)[1]
    if leaves := graph.of_kind("leaf"):
        positions = np.array([leaf.position for leaf in leaves])
        for id, start in petioles.items():
            yield "petiole", id, parent(leaves[norms(positions - start).argmin()]), start
