"""The result of scoring, as attributes, as JSON and as a table. None means "not applicable"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from plantcept.conventions import GROUND_NAMES

POINT_SCORES = {"iou": "IoU", "precision": "Precision", "recall": "Recall", "f1": "F1"}
ORGAN_SCORES = {
    "mcov": "mCov",
    "mwcov": "mWCov",
    "mprec": "mPrec",
    "mrec": "mRec",
    "ap": "AP",
    "ap50": "AP50",
    "ap25": "AP25",
}
_PAPER_SCORES = {
    "organ_accuracy": "accuracy",
    "organ_binary_accuracy": "binary accuracy",
    "organ_precision": "precision",
    "organ_recall": "recall",
    "organ_f1": "F1",
}


@dataclass(frozen=True)
class ClassScores:
    """The scores of one class. Those from `mcov` on belong to counted classes only."""

    points: int
    counted: bool
    iou: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    mcov: float | None = None
    mwcov: float | None = None
    mprec: float | None = None
    mrec: float | None = None
    ap: float | None = None
    ap50: float | None = None
    ap25: float | None = None
    organ_accuracy: float | None = None
    organ_binary_accuracy: float | None = None
    organ_precision: float | None = None
    organ_recall: float | None = None
    organ_f1: float | None = None
    count_error: float | None = None
    true_count: int | None = None
    predicted_count: int | None = None

    def to_dict(self) -> dict[str, Any]:
        organ_keys = (*ORGAN_SCORES, *_PAPER_SCORES, "count_error", "true_count", "predicted_count")
        return {key: getattr(self, key) for key in (*POINT_SCORES, "points", *(organ_keys if self.counted else ()))}


@dataclass(frozen=True)
class ScanScores:
    """What one scan would score alone."""

    name: str
    miou: float | None
    mcov: float | None


class Scores:
    """Each class's scores, and their plain means over the classes to which they apply."""

    def __init__(self, per_scan: Sequence[ScanScores], classes: dict[str, ClassScores], confusion: np.ndarray) -> None:
        self.per_scan = tuple(per_scan)
        self.scans = len(per_scan)
        self.classes = classes
        self.confusion = confusion  # true classes in rows, predicted ones in columns
        self.points = sum(each.points for each in classes.values())
        self.oa = int(confusion.trace()) / self.points
        present = [each for each in classes.values() if each.points]
        self.miou, self.mprecision, self.mrecall, self.mf1 = (
            fmean(getattr(each, key) for each in present) for key in POINT_SCORES
        )
        self.macc = self.mrecall
        self.mcov, self.mwcov, self.mprec, self.mrec, self.ap, self.ap50, self.ap25 = map(self._mean, ORGAN_SCORES)
        self.organ_accuracy, self.organ_binary_accuracy, self.organ_precision, self.organ_recall, self.organ_f1 = map(
            self._mean, _PAPER_SCORES
        )
        self.count_error = self._mean("count_error")
        plant = np.array([name.lower() not in GROUND_NAMES for name in classes])
        true = np.array([each.points for each in classes.values()])
        self.miou_without_soil = None if plant.all() else mean_iou(confusion[plant][:, plant], true[plant])

    def to_dict(self) -> dict[str, Any]:
        keys = (
            "scans",
            "points",
            "oa",
            "macc",
            *(f"m{key}" for key in POINT_SCORES),
            "miou_without_soil",
            *ORGAN_SCORES,
            *_PAPER_SCORES,
            "count_error",
        )
        return {key: getattr(self, key) for key in keys} | {
            "classes": {name: each.to_dict() for name, each in self.classes.items()},
            "confusion": self.confusion.tolist(),
            "per_scan": [asdict(each) for each in self.per_scan],
        }

    def __str__(self) -> str:
        soilless = "" if self.miou_without_soil is None else f", without soil {_percent(self.miou_without_soil)}"
        summary = (
            f"{self.scans} {'scan' if self.scans == 1 else 'scans'}, {self.points:,} points: "
            f"OA {_percent(self.oa)}, mAcc {_percent(self.macc)}, mIoU {_percent(self.miou)}{soilless} (scores in %)"
        )
        parts = summary, self._point_table(), self._organ_table(), self._paper_line(), self._confusion_table()
        return "\n\n".join(filter(None, parts))

    def _mean(self, key: str) -> float | None:
        values = [value for each in self.classes.values() if (value := getattr(each, key)) is not None]
        return fmean(values) if values else None

    def _point_table(self) -> str:
        rows = [["Class", *POINT_SCORES.values(), "Points"]]
        for name, each in self.classes.items():
            rows.append([name, *(_percent(getattr(each, key)) for key in POINT_SCORES), f"{each.points:,}"])
        rows.append(["mean", *(_percent(self._mean(key)) for key in POINT_SCORES), ""])
        return _align(rows)

    def _organ_table(self) -> str:
        def cells(scores: ClassScores | Scores) -> list[str]:
            return [
                *(_percent(getattr(scores, key)) for key in ORGAN_SCORES),
                _show(scores.count_error, ".2f"),
            ]

        rows = [
            [name, *cells(each), _show(each.true_count, ","), _show(each.predicted_count, ",")]
            for name, each in self.classes.items()
            if each.counted
        ]
        if len(rows) > 1:
            rows.append(["mean", *cells(self), "", ""])
        return _align([["Organs", *ORGAN_SCORES.values(), "Count error", "True", "Found"], *rows]) if rows else ""

    def _paper_line(self) -> str:
        scores = ", ".join(f"{title} {_percent(getattr(self, key))}" for key, title in _PAPER_SCORES.items())
        return "" if self.organ_accuracy is None else f"Points of each organ: {scores}"

    def _confusion_table(self) -> str:
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(self.classes, self.confusion, strict=True)]
        return _align([["True \\ predicted", *self.classes], *rows])


def mean_iou(confusion: np.ndarray, true: np.ndarray) -> float | None:
    """Over the classes that have true points. `true` also counts those that were given none of these classes."""
    right, present = confusion.diagonal(), true > 0
    return fmean(right[present] / (true + confusion.sum(axis=0) - right)[present]) if present.any() else None


def _show(value: float | None, style: str) -> str:
    return "n/a" if value is None else format(value, style)


def _percent(value: float | None) -> str:
    return _show(value, ".1%").removesuffix("%")


def _align(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])] for name, *cells in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
