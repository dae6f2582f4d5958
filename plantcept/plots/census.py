"""Gives the plants of plots their names, and keeps their positions."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plantcept.console import counted, log
from plantcept.data.frames import frame
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.plots.field import Field
from plantcept.plots.rows import PlantNumbering, in_rows
from plantcept.plots.splitter import Place
from plantcept.traits.results import Factors, Position
from plantcept.up import describe_direction


class Census:
    """A plant keeps its name over the scans of one plot, if they share a frame."""

    def __init__(self) -> None:
        self.positions: list[Position] = []
        self._rolls: dict[str, PlantNumbering] = defaultdict(PlantNumbering)
        self._plants: dict[str, set[str]] = defaultdict(set)  # of each plot

    def add(self, scan: Scan, field: Field, places: Sequence[Place]) -> list[Scan]:
        """The scan that each of these plants is."""
        plot, numbers, flat = scan.plant, numbers_of(field, places), _flat(field, places)
        if places[0].id is None:
            if (known := self._rolls[plot].numbers(flat)) is None:
                log.warning(
                    f"{scan.name}: its plants do not stand where those of {plot} stood, so they count as others"
                )
            plot, numbers = (scan.name, numbers) if known is None else (plot, known)
        rows = in_rows(flat)[0]
        scans = [
            replace(scan, name=f"{scan.name}/plant_{each:04}", plant=f"{plot}/plant_{each:04}") for each in numbers
        ]
        self._plants[scan.plant].update(each.plant for each in scans)
        self.positions += [
            _position(scans[at], int(rows[at]), places[at], field.like.unit) for at in np.argsort(numbers)
        ]
        estimate = "" if field.like.up else f"; up estimated as {describe_direction(field.up)}"
        log.info(f"{scan.name}: {counted(len(places), 'plant')} in {counted(int(rows.max()), 'row')}{estimate}")
        return scans

    def in_groups(self, factors: Factors) -> Factors:
        """The groups with the plants of each plot in its place."""
        return {
            factor: {
                group: [own for each in plants for own in sorted(self._plants.get(each, [each]))]
                for group, plants in groups.items()
            }
            for factor, groups in factors.items()
        }


def numbers_of(field: Field, places: Sequence[Place]) -> np.ndarray:
    """The scan's own ids, or else numbers from 1, row by row."""
    if not places:
        raise PlantceptError("no plant was found in it" + ("" if field.like.up else "; try --up"))
    return in_rows(_flat(field, places))[1] if places[0].id is None else np.array([place.id for place in places])


def _flat(field: Field, places: Sequence[Place]) -> np.ndarray:
    """Unlike upright coordinates, these have the same origin in every scan."""
    return np.array([place.foot for place in places]) @ frame(field.up)[:2].T


def _position(scan: Scan, row: int, place: Place, unit: str | None) -> Position:
    decimals = 3 - math.floor(math.log10(place.height)) if place.height > 0 else 6
    x, y, z, height = (round(float(each), decimals) for each in (*place.foot, place.height))
    where = scan.name, scan.plant, scan.date or "", row
    return Position(*where, x, y, z, height, unit or "scan units", place.points, round(place.score, 2))
