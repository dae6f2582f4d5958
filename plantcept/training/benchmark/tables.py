"""The tables of a benchmark, whatever they are written as."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple

from plantcept.training.benchmark.records import Outcome, Record


class Heading(NamedTuple):
    title: str
    key: str
    scale: float | None = 100  # None for text
    decimals: int = 1
    has_spread: bool = True


class Figure(NamedTuple):
    mean: float
    spread: float | None  # the standard deviation, over several runs


Cell = Figure | str | None


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: dict[Heading, list[Cell]]


_NAME = Heading("Model", "name", None)
_VALIDATION = Heading("Validation mIoU", "validation_miou"), Heading("Validation mCov", "validation_mcov")
_ORGANS = {"mcov": "mCov", "mprec": "mPrec", "mrec": "mRec", "ap50": "AP50"}
_CLASSES = {"oa": "OA", "macc": "mAcc", "miou": "mIoU"}
_PAPER_MEANS = {"mprecision": "Precision", "mf1": "F1", "organ_accuracy": "Organ accuracy"}
_PAPER_MEANS |= {"organ_precision": "Organ precision", "organ_recall": "Organ recall", "organ_f1": "Organ F1"}
_COSTS = (
    Heading("Size", "size", None),
    Heading("Parameters (M)", "parameters", 1e-6, 2, False),
    Heading("Inputs", "inputs", None),
    Heading("Points", "points", 1, 0, False),
    Heading("Device", "device", None),
    Heading("Threads", "threads", 1, 0, False),
    Heading("Training (min)", "training_minutes", 1, 1, False),
    Heading("Training (MB)", "training_mb", 1, 0, False),
    Heading("Inference (ms)", "inference_ms", 1, 0, False),
    Heading("Inference (MB)", "inference_mb", 1, 0, False),
)


def sheets(outcome: Outcome, groups: Mapping[str, Sequence[Record]]) -> list[Sheet]:
    def class_ious(part: str) -> list[Heading]:
        return [Heading(f"{name} IoU", f"{part}_iou_{name}") for name in outcome.classes]

    scores = [Heading("Test mIoU", "test_miou"), *class_ious("test"), *_headings("test", _ORGANS), *_VALIDATION]
    scores += [Heading("Steps", "steps", 1, 0, False), Heading("Converged", "converged", None)]
    found = [_sheet("Scores (%)", scores, groups)]
    if any("paper_miou" in record for own in groups.values() for record in own):
        paper = [*_headings("paper", _CLASSES), *class_ious("paper"), *_headings("paper", _PAPER_MEANS)]
        title = "Scored the paper's way, on sampled points (%)"
        found.append(_sheet(title, [Heading("mIoU on every point", "test_miou"), *paper], groups))
    return [*found, _sheet("Cost", _COSTS, groups)] if groups else []


def overall(outcomes: Sequence[Outcome]) -> list[Sheet]:
    """The mean over several datasets, of the rows that have finished on each."""
    headings = _headings("test", {key: f"Test {title}" for key, title in _CLASSES.items()})
    headings += _headings("paper", {key: f"{title}, the paper's way" for key, title in _CLASSES.items()})
    finished = [outcome.by_name() for outcome in outcomes]
    groups = {
        name: [{"name": name} | {each.key: _mean(own[name], each.key) for each in headings} for own in finished]
        for name in finished[0]
        if all(name in own for own in finished)
    }
    headings = [each._replace(has_spread=False) for each in headings]
    return [_sheet("Scores (%)", headings, groups)] if len(outcomes) > 1 and groups else []


def best_first(groups: Mapping[str, list[Record]]) -> dict[str, list[Record]]:
    """By the validation plants, which alone may decide."""
    return dict(sorted(groups.items(), key=lambda group: -(_mean(group[1], "validation_miou") or 0)))


def figure(records: Sequence[Record], key: str, scale: float) -> Figure | None:
    values = [scale * record[key] for record in records if record.get(key) is not None]
    return Figure(fmean(values), stdev(values) if len(values) > 1 else None) if values else None


def _mean(records: Sequence[Record], key: str) -> float | None:
    found = figure(records, key, 1)
    return found.mean if found else None


def _headings(part: str, titles: Mapping[str, str]) -> list[Heading]:
    return [Heading(title, f"{part}_{key}") for key, title in titles.items()]


def _sheet(title: str, headings: Sequence[Heading], groups: Mapping[str, Sequence[Record]]) -> Sheet:
    columns = {heading: [_cell(own, heading) for own in groups.values()] for heading in (_NAME, *headings)}
    return Sheet(title, {heading: cells for heading, cells in columns.items() if any(cells)})


def _cell(records: Sequence[Record], heading: Heading) -> Cell:
    if heading.scale is not None:
        found = figure(records, heading.key, heading.scale)
        return found._replace(spread=None) if found and not heading.has_spread else found
    values = [record[heading.key] for record in records if record.get(heading.key) is not None]
    if values and isinstance(values[0], bool):
        return "yes" if all(values) else "no"
    return "; ".join(dict.fromkeys(values)) or None
