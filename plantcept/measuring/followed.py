"""Gives the measurements of a plant's scans their tracks, and adds what only the whole series shows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from plantcept.measuring.curves import LEAVES_APPEARED
from plantcept.measuring.plant import Measured
from plantcept.traits import Measurement
from plantcept.traits.records import flags
from plantcept.traits.tracking.numbering import track_ids
from plantcept.traits.tracking.shoot import OrganKey, Shoot
from plantcept.traits.tracking.tracks import Tracks

_UNSEEN = "not found in this scan, though the scans before and after show it"

TrackIds = Mapping[OrganKey, int]


def with_tracks(series: Sequence[Measured], tracks: Sequence[Tracks]) -> Iterator[tuple[Measured, TrackIds]]:
    """Each scan, with rows for the leaves that a model has missed in it, and the count of leaves that have appeared."""
    shoots = [each.shoot for each in series if each.shoot]
    ids = track_ids(shoots, tracks)
    blades = [{track: key for key, track in own.items() if key[0] in ("leaf", "leaflet")} for own in map(_last, ids)]
    on_stem: set[int] = set()
    for scan, (measured, shoot) in enumerate(zip(series, shoots, strict=True)):
        later = {track for own in blades[scan + 1 :] for track in own}
        # Each unseen blade is what it was when last seen.
        earlier = {track: (before, key) for before in range(scan) for track, key in blades[before].items()}
        unseen = {track: earlier[track] for track in sorted(earlier.keys() & later - blades[scan].keys())}
        added: TrackIds = {}
        if measured.is_predicted and unseen and blades[scan]:
            like = {track: _rows_of(series[before], key) for track, (before, key) in unseen.items()}
            measured, added = _with_unseen(measured, like)
        on_stem = on_stem - blades[scan].keys() | _on_stem(shoot, ids[scan])
        appeared = Measurement("plant", None, LEAVES_APPEARED, len(on_stem), "count")
        has_leaves = any(m.trait == "leaf_count" and m.value is not None for m in measured.measurements)
        yield replace(measured, measurements=[*measured.measurements, *[appeared] * has_leaves]), {**ids[scan], **added}


def _last(ids: TrackIds) -> TrackIds:
    """Leaflets last, so that a track which is both is known as its blade."""
    return dict(sorted(ids.items()))


def _on_stem(shoot: Shoot, ids: TrackIds) -> set[int]:
    return {ids["leaf", id] for id in shoot.on_stem if ("leaf", id) in ids}


def _rows_of(measured: Measured, key: OrganKey) -> list[Measurement]:
    return [each for each in measured.measurements if (each.organ, each.organ_id) == key]


def _with_unseen(measured: Measured, like: Mapping[int, list[Measurement]]) -> tuple[Measured, TrackIds]:
    """They get new ids and rows without values, and are counted."""
    new_ids = count(max(each.organ_id or 0 for each in measured.measurements) + 1)
    ids = {(rows[0].organ, id): track for (track, rows), id in zip(like.items(), new_ids, strict=False) if rows}
    rows = [
        replace(each, organ_id=id, value=None, flag=_UNSEEN) for (_, id), track in ids.items() for each in like[track]
    ]
    more = {"leaf_count": sum(organ == "leaf" for organ, _ in ids), "leaflet_count": len(ids)}

    def counted(each: Measurement) -> Measurement:
        if each.value is not None and (added := more.get(each.trait)):
            return replace(
                each, value=each.value + added, flag=flags(each.flag, f"with {added} seen in other scans only")
            )
        if each.value is not None and each.trait == "total_leaf_area":
            return replace(each, flag=flags(each.flag, f"lacks {len(ids)} seen in other scans only"))
        return each

    remark = "a leaf that the scans before and after show was counted, though not found"
    changed = [*map(counted, measured.measurements), *rows]
    return replace(measured, measurements=changed, remarks=[*measured.remarks, remark]), ids
