"""The `track_id` of each organ. A compound leaf or a branch is known by the oldest blade that it bears."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from plantcept.traits.tracking.leaflets import oldest_blades
from plantcept.traits.tracking.shoot import OrganKey, Shoot, Tracks


def track_ids(shoots: Sequence[Shoot], tracks: Sequence[Tracks]) -> list[dict[OrganKey, int]]:
    """For each scan, by organ. They count from 1 within each kind, as the organs appear and from the base up.

    Leaves and leaflets share their numbers, since a simple leaf may become the terminal leaflet of a compound one.
    """
    oldest = oldest_blades(shoots, tracks)
    keyed = [_keyed(shoot, own, oldest) for shoot, own in zip(shoots, tracks, strict=True)]
    leads_a_leaf: dict[int, bool] = {}  # when last seen
    for own in keyed:
        leaves = {track for (organ, _), track in own.items() if organ == "leaf"}
        leads_a_leaf |= {track: track in leaves for (organ, _), track in own.items() if organ in ("leaf", "leaflet")}
    blades = sorted(leads_a_leaf, key=lambda track: (not leads_a_leaf[track], track))
    numbers: dict[str, dict[int, int]] = defaultdict(dict)
    numbers["leaf"] = numbers["leaflet"] = {track: number for number, track in enumerate(blades, 1)}
    return [
        {key: numbers[key[0]].setdefault(track, len(numbers[key[0]]) + 1) for key, track in own.items()}
        for own in keyed
    ]


def _keyed(shoot: Shoot, tracks: Tracks, oldest: Mapping[int, int]) -> dict[OrganKey, int]:
    ids = {kind: dict(zip(own.id.tolist(), tracks[kind].tolist(), strict=True)) for kind, own in shoot.organs.items()}
    blades = ids.pop("leaf", {})
    keyed = {(kind, id): track for kind, own in ids.items() for id, track in own.items()}
    absent = set(oldest.values()) - set(blades.values())  # such a blade's leaf may show by its other leaflets
    for key, own in shoot.blades.items():
        if followed := {id: blades[id] for id in own if id in blades}:
            keyed[key] = track = min(followed.values())
            if key[0] == "leaf" and oldest[track] in absent:
                keyed[key] = oldest[track]
                absent.remove(oldest[track])
        if key[0] == "leaf" and len(own) > 1:
            keyed |= {("leaflet", id): track for id, track in followed.items()}
    return keyed
