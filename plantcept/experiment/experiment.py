"""A batch of scans, with the plant and date of each and what is in doubt about them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from plantcept.console import listed, log
from plantcept.experiment.names import Reading
from plantcept.experiment.scan_table import CHECK, TableRow
from plantcept.interfaces import Scan


@dataclass
class Experiment:
    """All is by the scan's name. `guesses` has the likeliest plant and date of every scan, in doubt or not."""

    guesses: list[Scan]
    own_columns: dict[str, Mapping[str, str]] = field(default_factory=dict)  # from the user's table
    stated: set[str] = field(default_factory=set)  # scans whose plant that table gives
    plant_doubts: dict[str, str] = field(default_factory=dict)
    date_doubts: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, scans: Sequence[Scan], readings: Sequence[Reading], rows: Mapping[str, TableRow]) -> Experiment:
        """The user's table wins over the names."""
        self = cls([])
        on_one_date = defaultdict(list)
        for scan, reading in zip(scans, readings, strict=True):
            row = rows.get(scan.name, TableRow({}, {}))
            fields: dict = {"plant": reading.plant, "date": reading.date, "sown": reading.sown, **row.fields}
            self.guesses.append(scan := replace(scan, **fields))
            self.own_columns[scan.name] = row.own
            if "plant" in row.fields:
                self.stated.add(scan.name)
            elif not reading.is_plant_sure:
                self.plant_doubts[scan.name] = reading.doubt
            if not reading.is_date_sure and "date" not in row.fields:
                self.date_doubts[scan.name] = reading.doubt
            on_one_date[scan.plant, scan.date].append(row.may_repeat)
        twice = {plant for (plant, _), may_repeat in on_one_date.items() if len(may_repeat) > 1 and not all(may_repeat)}
        self.doubt(twice, "one plant has two scans on one date")
        return self

    @property
    def scans(self) -> list[Scan]:
        """As they are measured: a scan whose plant is in doubt stands alone, and a date in doubt is left out."""
        counts = Counter(scan.plant for scan in self.guesses)
        scans = []
        for scan in self.guesses:
            if scan.name in self.plant_doubts and counts[scan.plant] > 1:
                scan = replace(scan, plant=f"{scan.name} alone" if scan.name in counts else scan.name)
            scans.append(replace(scan, date=None, sown=None) if scan.name in self.date_doubts else scan)
        return scans

    def doubt(self, plants: Iterable[str], reason: str) -> None:
        doubted = set(plants)
        self.plant_doubts = {scan.name: reason for scan in self.guesses if scan.plant in doubted} | self.plant_doubts

    def doubts(self) -> list[str]:
        """A line for each reason, with its scans."""
        names = defaultdict(list)
        for name, reason in (self.plant_doubts | self.date_doubts).items():
            names[reason].append(name)
        return [f"{reason}: {listed(own)}" for reason, own in names.items()]

    def warn_of_doubts(self) -> None:
        for doubt in self.doubts():
            log.warning(f"{doubt}. A scans.csv would settle it")

    def draft(self) -> tuple[list[str], list[tuple]]:
        """The headings and rows of a table of scans with the best guesses, for the user to check."""
        given = [key for key in ("sown", "split") if any(getattr(scan, key) for scan in self.guesses)]
        own = list(dict.fromkeys(heading for row in self.own_columns.values() for heading in row))
        rows = []
        for scan in self.guesses:
            fields = [getattr(scan, key) or "" for key in ("name", "plant", "date", *given)]
            doubt = self.date_doubts.get(scan.name) or self.plant_doubts.get(scan.name, "")
            rows.append((*fields, *(self.own_columns[scan.name].get(heading, "") for heading in own), doubt))
        return ["scan", "plant", "date", *given, *own, CHECK], rows
