"""Finds the blades that a model got wrong in one scan of a series, since leaves do not come and go."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from plantcept.data.frames import frame
from plantcept.ops.geometry.columns import norms
from plantcept.traits.tracking.shoot import Shoot
from plantcept.traits.tracking.sightings import Sightings
from plantcept.traits.tracking.tracks import Tracks

_SCRAP = 0.05  # of the plant's leaf area
_SHRUNK = 0.75  # of its area before: a blade that is smaller than this has lost a piece
_TELLING = 0.1  # of two merged blades: the area of a smaller one does not show


class FalseBlade(NamedTuple):
    """It joins the one of the `hosts` that it touches. Otherwise it goes to whatever it touches, or goes, or stays."""

    id: int
    hosts: tuple[int, ...]
    otherwise: Literal["joins", "goes", "stays"]


class Merged(NamedTuple):
    """Two blades with one id. `towards` leads from the middle of the one that keeps it to the other, in the scan."""

    id: int
    towards: tuple[float, ...]
    share: float  # the other's, of their area


class Mistakes(NamedTuple):
    false: tuple[FalseBlade, ...] = ()
    merged: tuple[Merged, ...] = ()


def find_mistakes(shoots: Sequence[Shoot], tracks: Sequence[Tracks]) -> dict[int, Mistakes]:
    """For each scan that has any, by its place in the series."""
    seen = Sightings(shoots, tracks)
    found = {
        given: Mistakes(tuple(_false(seen, scan)), tuple(_merged(seen, scan, shoots[given].up)))
        for scan, given in enumerate(seen.scans)
    }
    return {scan: mistakes for scan, mistakes in found.items() if any(mistakes)}


def _false(seen: Sightings, scan: int) -> Iterator[FalseBlade]:
    blades, is_last = seen.blades[scan], scan == len(seen) - 1
    newcomers = [seen.area(track, scan + 1) for track, own in seen.rows.items() if min(own) == scan + 1]
    for row, track in enumerate(seen.tracks[scan]):
        own, id, area = seen.rows[track], int(blades.id[row]), blades.area[row]
        is_scrap = all(seen.area(track, each) < _SCRAP * seen.blades[each].area.sum() for each in own)
        is_brief = len(own) == 1 or (is_scrap and min(own) > 0)
        if not is_brief or (len(own) > 1 and max(own) == len(seen) - 1):
            continue
        hosts = tuple(_hosts(seen, scan, area))
        # The oldest leaf may drop, and a blade may be the next scan's newcomer that tracking did not know again.
        may_be_real = not any(max(seen.rows[lower]) > max(own) for lower in seen.tracks[scan][:row]) and scan == 0
        may_be_real |= any(each > area / 2 for each in newcomers) and len(own) == 1
        if is_last or (may_be_real and not is_scrap):
            yield from [FalseBlade(id, hosts, "stays")] if hosts else ()
        else:
            yield FalseBlade(id, hosts, "joins" if is_scrap else "goes")


def _hosts(seen: Sightings, scan: int, piece: float) -> Iterator[int]:
    """The blades that lack about this much of the area that their other scans show."""
    for row, track in enumerate(seen.tracks[scan]):
        if others := seen.around(track, scan):
            area, expected = seen.area(track, scan), seen.expected(track, scan).area
            if area + piece / 2 < expected and (max(others) > scan or area < _SHRUNK * expected):
                yield int(seen.blades[scan].id[row])


def _merged(seen: Sightings, scan: int, up: np.ndarray) -> Iterator[Merged]:
    """A missing blade is in the one whose area and middle are more those of both than its own."""
    blades = seen.blades[scan]
    missing = [seen.expected(track, scan) for track in seen.missing(scan)]
    free = [row for row, track in enumerate(seen.tracks[scan]) if missing and len(seen.around(track, scan)) == 2]
    expected = {row: seen.expected(seen.tracks[scan][row], scan) for row in free}
    for lost in sorted(missing, key=lambda each: -each.area):
        gains = {}
        for row, host in expected.items():
            share = lost.area / (lost.area + host.area)
            middles = np.array([host.centre, host.centre + share * (lost.centre - host.centre)])
            alone, together = norms(middles - blades.centre[row])
            if share > _TELLING and blades.area[row] > host.area + lost.area / 2 and together < alone:
                gains[row] = alone - together, share
        if gains:
            row = max(gains, key=gains.__getitem__)
            towards = (lost.centre - expected.pop(row).centre) @ frame(up) / blades.extent[row]
            yield Merged(int(blades.id[row]), tuple(towards.round(2).tolist()), round(gains[row][1], 2))
