"""What `measure` returns, and the report shows. A number that cannot be had is None."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Factors = Mapping[str, Mapping[str, Sequence[str]]]  # factor -> group -> plants; the first group is the baseline
Record = dict[str, Any]  # a row of a wide table, by heading

_OF_THE_MODEL = re.compile(r"no \w+ class|the model has seen no real [^;]*")


@dataclass(frozen=True, slots=True)
class Row:
    """One line of traits.csv, whose columns are these fields. `date` is ISO, a day such as "D04", or empty."""

    scan: str
    plant: str
    date: str
    organ: str
    organ_id: int | None
    track_id: int | None  # lasts over the plant's scans; unique within a plant and kind of organ
    trait: str
    value: float | None
    unit: str
    trait_id: str
    flag: str

    @property
    def needs_a_look(self) -> bool:
        """Whether it has a flag about its own scan, rather than about the model, such as "no fruit class"."""
        return bool(self.flag) and not _OF_THE_MODEL.fullmatch(self.flag)


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """A value on one date. The rates are those since the curve's previous point."""

    date: str
    day: float  # since the plant's first scan, or the day of the experiment
    value: float
    rate: float | None  # the curve's unit per day
    relative_rate: float | None  # the change of ln(value) per day


@dataclass(frozen=True)
class Curve:
    """One trait of one plant or tracked organ, on two or more dates."""

    plant: str
    organ: str
    track_id: int | None
    trait: str
    unit: str
    points: Sequence[CurvePoint]
    rate: float  # the least-squares slope of the value over all points, per day
    relative_rate: float | None  # the same for ln(value)
    phyllochron: float | None = None  # days per leaf, for the curve of the leaves that have appeared


@dataclass(frozen=True)
class GroupSummary:
    """Over the plants of one group. `low` and `high` bound the 95% interval of the mean, if the plants differ."""

    group: str
    plants: int
    mean: float
    sd: float | None
    low: float | None
    high: float | None
    # Against the comparison's first group, with Welch's 95% interval.
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None


@dataclass(frozen=True)
class GroupComparison:
    """One trait, with one value for each plant, between the groups of one factor such as cultivar."""

    factor: str
    organ: str
    trait: str
    unit: str
    date: str  # empty for scans without a date, and for a growth rate
    statistic: str  # what each plant contributes: "value", "mean of organs" or "growth rate"
    groups: Sequence[GroupSummary]


@dataclass(frozen=True)
class Pair:
    """A measured value beside the mean of the user's repeats, both in the agreement's unit."""

    scan: str
    organ_id: int | None
    measured: float
    reference: float
    repeats: int


@dataclass(frozen=True)
class Agreement:
    """How one trait agrees with the reference. Errors are measured minus reference."""

    trait: str
    unit: str
    pairs: Sequence[Pair]
    r2: float | None  # about y = x, so it may be negative
    rmse: float
    mape: float | None  # per cent
    bias: float

    @property
    def n(self) -> int:
        return len(self.pairs)


@dataclass(frozen=True)
class Unmatched:
    """A reference value that was compared with nothing."""

    row: int  # of the table, counting from 1 below the headings
    subject: str  # such as "plant 14, 2023-02-28, leaf_rank 3"
    trait: str
    reason: str


@dataclass(frozen=True, slots=True)
class Position:
    """Where a plant of a plot leaves the ground, and its height above that, in the scan's own frame and unit."""

    scan: str
    plant: str
    date: str
    row: int
    foot_x: float
    foot_y: float
    foot_z: float
    height: float
    unit: str
    points: int
    score: float  # the splitter's confidence, in 0-1


@dataclass(frozen=True)
class Canopy:
    """The plants of one scan of a plot, taken together. Lengths are in `unit`, and the ground's area in its square."""

    plants: int
    rows: int
    plant_spacing: float | None  # along a row
    row_spacing: float | None
    ground_area: float
    unit: str
    cover: float  # the share of the ground area that lies under a plant
    leaf_area_index: float | None
    mean_leaf_inclination: float | None  # of the leaves' surface from the horizontal, by area, in degrees
    leaf_angles: Sequence[float]  # the share of the leaf area in each class of 10 degrees
    flag: str


@dataclass(frozen=True)
class Results:
    """`failures` has a line for each scan that gave no rows, and `notes` what a reader should know about the rest."""

    rows: Sequence[Row]
    curves: Sequence[Curve] = ()
    comparisons: Sequence[GroupComparison] = ()
    agreements: Sequence[Agreement] = ()
    unmatched: Sequence[Unmatched] = ()
    failures: Sequence[str] = ()
    notes: Sequence[str] = ()
    positions: Sequence[Position] = ()
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # the user's own, for each scan
    by_plant: Sequence[Record] = ()  # the rows of by_plant.csv
    by_organ: Sequence[Record] = ()
    by_plot: Sequence[Record] = ()
    canopies: Mapping[str, Canopy] = field(default_factory=dict)  # for each scan of a plot
