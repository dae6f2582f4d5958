"""Closes the breaks that a single odd scan leaves in the tracks of blades."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.ops.geometry.columns import norms
from plantcept.traits.tracking.shoot import Shoot, Tracks
from plantcept.traits.tracking.sightings import Sightings

_NEAR = 1.0  # in sizes of the larger
_ALIKE = np.log(4)  # of their areas


def without_breaks(shoots: Sequence[Shoot], tracks: Sequence[Tracks]) -> list[Tracks]:
    """A blade that only one scan shows is one that this scan lacks, or the bud of one that the next scan first
    shows, if it is where that should be."""
    seen = Sightings(shoots, tracks)
    renamed: dict[int, int] = {}
    for scan, blades in enumerate(seen.blades):
        missing = seen.missing(scan)
        others = missing + [track for track, own in seen.rows.items() if min(own) == scan + 1]
        single = [row for row, track in enumerate(seen.tracks[scan]) if len(seen.rows[track]) == 1]
        found = []
        for track in others if single else ():
            area, centre = seen.expected(track, scan)
            apart = norms(blades.centre[single] - centre) / np.sqrt(np.maximum(blades.area[single], area))
            excess = np.log(blades.area[single] / area)
            fits = np.abs(excess) < _ALIKE if track in missing else excess < 0
            found += [(apart[each], single[each], track) for each in np.flatnonzero(fits & (apart < _NEAR))]
        taken: set[int] = set()
        for _, row, track in sorted(found):
            if taken.isdisjoint(pair := (seen.tracks[scan][row], track)):
                taken.update(pair)
                renamed[max(pair)] = renamed.get(min(pair), min(pair))
    return [
        own | {"leaf": np.array([renamed.get(track, track) for track in own["leaf"]])} if "leaf" in own else own
        for own in tracks
    ]
