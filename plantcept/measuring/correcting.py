"""Lets each series correct its own scans, which are then measured again, so that all their values agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from plantcept.interfaces import Scan
from plantcept.measuring.lying import Lying
from plantcept.measuring.plant import Correction, Measured
from plantcept.measuring.task import Context, Found
from plantcept.result_cache.runner import ScanRunner
from plantcept.traits.tracking.leaflets import regathered
from plantcept.traits.tracking.mistakes import find_mistakes
from plantcept.traits.tracking.shoot import Shoot, Tracks
from plantcept.traits.tracking.tracks import follow

Finding = TypeVar("Finding")
Plants = Mapping[str, dict[Scan, Measured]]  # each one's scans, in order of date


@dataclass
class Corrector:
    """It changes the `plants` that it is given.

    sources  For each scan of a plant: the file's scan, what it was measured with, and which of its plants this is.
    """

    run: ScanRunner[Found]
    sources: dict[Scan, tuple[Scan, Context, int]] = field(default_factory=dict)
    _made: dict[Scan, Correction] = field(default_factory=lambda: defaultdict(Correction))

    def stand_up(self, plants: Plants) -> None:
        """A plant that lies in a scan is stood up for tracking, and for measuring too if it then fits its series."""
        suspects: dict[Scan, tuple[Lying, int]] = {}
        for dates in plants.values():
            scans = series_of(dates)
            lying = Lying([dates[scan] for scan in scans])
            # The ground of a plot shows which way is up.
            suspects |= {scans[n]: (lying, n) for n in lying.suspects if self.sources[scans[n]][0] == scans[n]}
        stood = self._measured(dict.fromkeys(suspects, Correction("measured")))
        wanted = {scan: lying.correction(n, stood[scan]) for scan, (lying, n) in suspects.items() if scan in stood}
        self._correct(plants, {scan: correction for scan, correction in wanted.items() if correction})

    def follow(self, plants: Plants) -> dict[str, list[Tracks]]:
        """Each plant's tracks, once a model's leaves are put right, and leaflets are gathered alike in all scans."""
        tracks = {plant: follow(_shoots(dates)) for plant, dates in plants.items()}
        wanted = {
            scan: self._made[scan]._replace(mistakes=mistakes)
            for scan, mistakes in _by_scan(find_mistakes, plants, tracks)
            if plants[scan.plant][scan].is_predicted
        }
        self._correct(plants, wanted)
        tracks |= {plant: follow(_shoots(plants[plant])) for plant in {scan.plant for scan in wanted}}

        wanted = {scan: self._made[scan]._replace(leaves=own) for scan, own in _by_scan(regathered, plants, tracks)}
        for scan, again in self._measured(wanted).items():
            if again.shoot and (shoot := plants[scan.plant][scan].shoot):  # whose rows the tracks refer to
                plants[scan.plant][scan] = replace(again, shoot=replace(again.shoot, organs=shoot.organs))
        return tracks

    def _correct(self, plants: Plants, wanted: Mapping[Scan, Correction]) -> None:
        for scan, measured in self._measured(wanted).items():
            plants[scan.plant][scan], self._made[scan] = measured, wanted[scan]

    def _measured(self, wanted: Mapping[Scan, Correction]) -> dict[Scan, Measured]:
        """Without those that fail, whose first values stand. The plants of one plot are measured together."""
        files: dict[tuple[Scan, Context], dict[int, Scan]] = defaultdict(dict)
        for scan in wanted:
            source, context, number = self.sources[scan]
            files[source, context][number] = scan
        requests = [
            (source, context._replace(corrections=tuple((number, wanted[scan]) for number, scan in own.items())))
            for (source, context), own in files.items()
        ]
        return {
            scan: measured
            for own, outcome in zip(files.values(), self.run(requests, "correcting") if requests else (), strict=True)
            for number, scan in own.items()
            if outcome.result and isinstance(measured := outcome.result.plants[number], Measured)
        }


def series_of(dates: Mapping[Scan, Measured]) -> list[Scan]:
    return [scan for scan, each in dates.items() if each.shoot]


def _shoots(dates: Mapping[Scan, Measured]) -> Sequence[Shoot]:
    return [each.shoot for each in dates.values() if each.shoot]


def _by_scan(
    find: Callable[[Sequence[Shoot], Sequence[Tracks]], Mapping[int, Finding]],
    plants: Plants,
    tracks: Mapping[str, Sequence[Tracks]],
) -> Iterator[tuple[Scan, Finding]]:
    for plant, dates in plants.items():
        scans = series_of(dates)
        yield from ((scans[place], found) for place, found in find(_shoots(dates), tracks[plant]).items())
