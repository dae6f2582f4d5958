"""The blades of one plant over its scans, and where each should be in a scan, to judge by the others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plantcept.data.frames import turn
from plantcept.traits.tracking.shoot import Shoot, Tracks


class Expected(NamedTuple):
    area: float
    centre: np.ndarray


class Sightings:
    """Scans count from 0. Those that show no blade at all are left out, since they say nothing of any one.

    scans   The place of each among the shoots that were given.
    blades  Those of each scan.
    rows    For each track, its row in each scan that shows it.
    """

    def __init__(self, shoots: Sequence[Shoot], tracks: Sequence[Tracks]) -> None:
        self.scans = [scan for scan, shoot in enumerate(shoots) if "leaf" in shoot.organs]
        self.blades = [shoots[scan].organs["leaf"] for scan in self.scans]
        self.tracks: list[list[int]] = [tracks[scan]["leaf"].tolist() for scan in self.scans]
        self.rows: dict[int, dict[int, int]] = defaultdict(dict)
        for scan, own in enumerate(self.tracks):
            for row, track in enumerate(own):
                self.rows[track][scan] = row

    def __len__(self) -> int:
        return len(self.scans)

    def missing(self, scan: int) -> list[int]:
        """The tracks that it lacks, though an earlier and a later scan show them."""
        return [track for track, seen in self.rows.items() if min(seen) < scan < max(seen) and scan not in seen]

    def area(self, track: int, scan: int) -> float:
        return float(self.blades[scan].area[self.rows[track][scan]])

    def around(self, track: int, scan: int) -> list[int]:
        """The last scan before this one that shows it, and the first after, as far as there are any."""
        seen = self.rows[track]
        return [each for each in seen if each < scan][-1:] + [each for each in seen if each > scan][:1]

    def expected(self, track: int, scan: int) -> Expected:
        """Between its sightings before and after, or as in the nearest one. It must have another than this."""
        others = self.around(track, scan)
        nearness = 1 / np.abs(np.array(others) - scan)
        area = np.exp(np.average(np.log([self.area(track, each) for each in others]), weights=nearness))
        return Expected(float(area), np.average([self._moved(track, each, scan) for each in others], 0, nearness))

    def _moved(self, track: int, source: int, target: int) -> np.ndarray:
        """Its centre in the one scan, turned and scaled about the crown as the other blades have been since."""
        old, new = self.blades[source], self.blades[target]
        shared = [seen for other, seen in self.rows.items() if other != track and source in seen and target in seen]
        rows, columns = (np.array([seen[scan] for seen in shared], int) for scan in (source, target))
        was, now = old.centre[rows] - old.crown, new.centre[columns] - new.crown
        angle = np.angle(np.vdot(was @ [1, 1j, 0], now @ [1, 1j, 0]))
        scale = np.linalg.norm(now) / np.linalg.norm(was) if was.any() else 1.0
        return new.crown + scale * turn(angle) @ (old.centre[self.rows[track][source]] - old.crown)
