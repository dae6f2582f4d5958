"""Decides which blades form one compound leaf from all of a plant's scans, since a leaflet never changes its leaf."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.traits.tracking.shoot import Shoot, Tracks
from plantcept.traits.tracking.sightings import Sightings

# The vote of a scan in which two blades are apart, are a leaf by themselves, or are in a larger one. The leaflets of
# a young leaf are often missed, and few leaves have just two.
_VOTES = np.array([-0.7, 0.4, 1.0])

Leaves = tuple[tuple[int, ...], ...]  # the ids of the blades of each


def oldest_blades(shoots: Sequence[Shoot], tracks: Sequence[Tracks]) -> dict[int, int]:
    """For the track of each blade, the oldest of its leaf. A scan counts for more as the blades grow."""
    seen = Sightings(shoots, tracks)
    votes = np.zeros((max(seen.rows, default=-1) + 1,) * 2)
    for given, blades, own in zip(seen.scans, seen.blades, seen.tracks, strict=True):
        leaf_of = {id: number for number, leaf in enumerate(_leaves(shoots[given])) for id in leaf}
        leaves = np.array([leaf_of[id] for id in blades.id])
        is_shared = leaves[:, None] == leaves
        kinds = is_shared * (1 + (is_shared.sum(axis=1) > 2))
        votes[np.ix_(own, own)] += _VOTES[kinds] * np.minimum.outer(blades.area, blades.area) ** 0.25
    # The two groups with the most votes between them are joined, for as long as any have some.
    oldest = np.arange(len(votes))
    np.fill_diagonal(votes, -np.inf)
    while votes.max(initial=0) > 0:
        first, second = sorted(np.unravel_index(votes.argmax(), votes.shape))
        votes[first] = votes[:, first] = votes[first] + votes[second]
        votes[second] = votes[:, second] = -np.inf
        oldest[oldest == second] = first
    is_compound = np.bincount(oldest).max(initial=0) > 2  # as in one scan, mere pairs are as likely twigs or buds
    return {track: int(oldest[track]) if is_compound else track for track in seen.rows}


def regathered(shoots: Sequence[Shoot], tracks: Sequence[Tracks]) -> dict[int, Leaves]:
    """The leaves of each scan whose own differ from those of the series, by its place in the series."""
    oldest, found = oldest_blades(shoots, tracks), {}
    for scan, (shoot, own) in enumerate(zip(shoots, tracks, strict=True)):
        leaves: dict[int, list[int]] = {}
        for id, track in zip(shoot.organs["leaf"].id.tolist(), own["leaf"], strict=True) if "leaf" in own else ():
            leaves.setdefault(oldest[track], []).append(id)
        if not set(map(frozenset, leaves.values())) <= set(map(frozenset, _leaves(shoot))):
            found[scan] = tuple(map(tuple, leaves.values()))
    return found


def _leaves(shoot: Shoot) -> list[Sequence[int]]:
    return [blades for (organ, _), blades in shoot.blades.items() if organ == "leaf"]
