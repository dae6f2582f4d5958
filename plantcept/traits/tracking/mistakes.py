"""Finds the blades that a model got wrong in one scan of a series, since leaves do not come and go."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from plantcept.data.frames import frame
from plantcept.ops.geometry.columns import norms
from plantcept.traits.tracking.shoot import Shoot, Tracks
from plantcept.traits.tracking.sightings import Sightings

_SCRAP = 0.05  # of the plant's leaf area
_SHRUNK = 0.8  # of its area in other scans: a blade that is smaller than this has lost a piece
_UNLIKE = 3.0  # the ratio of areas beyond which two blades are not one
_TELLING = 0.1  # of a blade's area: a smaller gain or loss does not show


class FalseBlade(NamedTuple):
    """A scrap joins whatever it touches. A larger false blade joins one that it continues, or else is left out.

    A doubtful one stays, unless it continues one of the `hosts`.
    """

    id: int
    verdict: Literal["scrap", "false", "doubtful"]
    hosts: tuple[int, ...] = ()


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
    blades, last = seen.blades[scan], len(seen) - 1
    newcomers = [seen.area(track, scan + 1) for track, own in seen.rows.items() if min(own) == scan + 1]
    absent = [seen.expected(track, scan).area for track in seen.missing(scan)]
    for row, track in enumerate(seen.tracks[scan]):
        own, id, area = seen.rows[track], int(blades.id[row]), blades.area[row]
        is_scrap = all(seen.area(track, each) < _SCRAP * seen.blades[each].area.sum() for each in own)
        has_gone = max(own) < last and (len(own) == 1 or (is_scrap and min(own) > 0))
        # The oldest leaf may drop, and a blade may be another that tracking did not know again.
        may_be_oldest = scan == 0 and not any(max(seen.rows[lower]) > 0 for lower in seen.tracks[scan][:row])
        may_be_other = any(each > area / _UNLIKE for each in [*newcomers, *absent])
        if has_gone and is_scrap:
            yield FalseBlade(id, "scrap")
        elif has_gone and not may_be_oldest and not may_be_other:
            yield FalseBlade(id, "false")
        elif has_gone:
            yield FalseBlade(id, "doubtful", tuple(blades.id.tolist()))
        elif min(own) == scan and (hosts := tuple(_hosts(seen, scan, area))):
            yield FalseBlade(id, "doubtful", hosts)


def _hosts(seen: Sightings, scan: int, piece: float) -> Iterator[int]:
    """The blades that lack about this much of the area that their earlier and later scans show."""
    for row, track in enumerate(seen.tracks[scan]):
        if min(seen.rows[track]) < scan:
            area, expected = seen.area(track, scan), seen.expected(track, scan).area
            if area < _SHRUNK * expected and area + piece > _SHRUNK * expected and piece > _TELLING * expected:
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
            # Its area alone tells if it is larger than it will be, as well as it was.
            track = seen.tracks[scan][row]
            most = host.area if together < alone else max(seen.area(track, each) for each in seen.around(track, scan))
            if share > _TELLING and blades.area[row] > most + lost.area / 2:
                gains[row] = alone - together, share
        if gains:
            row = max(gains, key=gains.__getitem__)
            towards = (lost.centre - expected.pop(row).centre) @ frame(up) / blades.extent[row]
            yield Merged(int(blades.id[row]), tuple(towards.round(2).tolist()), round(gains[row][1], 2))
