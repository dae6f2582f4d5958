"""Gives the measurements of a plant's scans their tracks, and adds what only the whole series shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from plantcept.measuring.curves import LEAVES_APPEARED
from plantcept.measuring.plant import Measured
from plantcept.traits import Measurement
from plantcept.traits.records import flags
from plantcept.traits.tracking.numbering import track_ids
from plantcept.traits.tracking.shoot import OrganKey, Shoot, Tracks

TrackIds = Mapping[OrganKey, int]


def with_tracks(series: Sequence[Measured], tracks: Sequence[Tracks]) -> Iterator[tuple[Measured, TrackIds]]:
    """Each scan, with rows for the blades that a model has missed in it, and the count of leaves that have appeared."""
    shoots = [each.shoot for each in series if each.shoot]
    ids = track_ids(shoots, tracks)
    # Where a compound leaf and its leaflet share a track, the leaflet is sorted last and so stands for it.
    blades = [{track: key for key, track in sorted(own.items()) if key[0] in ("leaf", "leaflet")} for own in ids]
    last = {track: scan for scan, own in enumerate(blades) for track in own}
    earlier: dict[int, list[Measurement]] = {}  # each blade's rows, when it was last seen
    for scan, (measured, appeared) in enumerate(zip(series, _appeared(shoots, ids), strict=True)):
        unseen = {track: rows for track, rows in earlier.items() if last[track] > scan and track not in blades[scan]}
        by_organ = defaultdict(list)
        for each in measured.measurements:
            by_organ[each.organ, each.organ_id].append(each)
        earlier |= {track: by_organ[key] for track, key in blades[scan].items()}
        own: TrackIds = ids[scan]
        if measured.is_predicted and unseen and blades[scan]:
            measured, own = _with_unseen(measured, own, unseen)
        counts = [Measurement("plant", None, LEAVES_APPEARED, float(appeared), "count")] if last else []
        yield replace(measured, measurements=[*measured.measurements, *counts]), own


def _appeared(shoots: Sequence[Shoot], ids: Sequence[TrackIds]) -> list[int]:
    """How many leaves each scan or an earlier one shows, of those that most scans put on the main stem."""
    first: dict[int, int] = {}
    on_stem = defaultdict(list)
    for scan, (shoot, own) in enumerate(zip(shoots, ids, strict=True)):
        for id, track in ((id, track) for (organ, id), track in own.items() if organ == "leaf"):
            first.setdefault(track, scan)
            on_stem[track].append(id in shoot.on_stem)
    firsts = [scan for track, scan in first.items() if fmean(on_stem[track]) >= 0.5]
    return [sum(each <= scan for each in firsts) for scan in range(len(shoots))]


def _with_unseen(
    measured: Measured, ids: TrackIds, unseen: Mapping[int, Sequence[Measurement]]
) -> tuple[Measured, TrackIds]:
    """They get new ids and rows without values, and are counted."""
    ids, rows = dict(ids), []
    reason = "not found in this scan, though the scans before and after show it"
    for id, (track, like) in enumerate(unseen.items(), max(each.organ_id or 0 for each in measured.measurements) + 1):
        ids[like[0].organ, id] = track
        rows += [replace(each, organ_id=id, value=None, flag=reason) for each in like]
    more = {"leaf_count": sum(like[0].organ == "leaf" for like in unseen.values()), "leaflet_count": len(unseen)}

    def counted(each: Measurement) -> Measurement:
        if each.value is not None and (added := more.get(each.trait)):
            return replace(each, value=each.value + added, flag=flags(each.flag, f"{added} seen in other scans only"))
        if each.value is not None and each.trait == "total_leaf_area":
            return replace(each, flag=flags(each.flag, f"lacks {len(unseen)} seen in other scans only"))
        return each

    remarks = [*measured.remarks, "a leaf was not found, but is counted, since the scans before and after show it"]
    return replace(measured, measurements=[*map(counted, measured.measurements), *rows], remarks=remarks), ids
