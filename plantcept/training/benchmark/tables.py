"""The tables of a benchmark, whatever they are written as."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from plantcept.report.blocks import Column, Table
from plantcept.training.benchmark.convergence import RULE
from plantcept.training.benchmark.results import Outcome, Record, summarise

MEANS, SPREAD = "Mean over the datasets", "±"
LEGEND = (
    RULE,
    "Training minutes leave out starting, reading and compiling. Inference is the median time to label one test scan, "
    "from sampling to organs. Memory is the peak of the process, with its libraries, or of the GPU if one is used.",
)


class Heading(NamedTuple):
    title: str
    key: str
    scale: float | None = 100  # None for text
    decimals: int = 1
    has_spread: bool = True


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


def tables(outcome: Outcome, groups: Mapping[str, Sequence[Record]]) -> list[Table]:
    if not groups:
        return []

    def class_ious(part: str) -> list[Heading]:
        return [Heading(f"{name} IoU", f"{part}_iou_{name}") for name in outcome.classes]

    scores = [Heading("Test mIoU", "test_miou"), *class_ious("test"), *_headings("test", _ORGANS), *_VALIDATION]
    scores += [Heading("Steps", "steps", 1, 0, False), Heading("Converged", "converged", None)]
    found = [_table("Scores (%)", scores, groups)]
    if any("paper_miou" in record for own in groups.values() for record in own):
        paper = [*_headings("paper", _CLASSES), *class_ious("paper"), *_headings("paper", _PAPER_MEANS)]
        title = "Scored the paper's way, on sampled points (%)"
        found.append(_table(title, [Heading("mIoU on every point", "test_miou"), *paper], groups))
    return [*found, _table("Cost", _COSTS, groups)]


def mean_tables(outcomes: Sequence[Outcome]) -> list[Table]:
    """The mean over several datasets, of the rows that have finished on each."""
    headings = _headings("test", {key: f"Test {title}" for key, title in _CLASSES.items()})
    headings += _headings("paper", {key: f"{title}, the paper's way" for key, title in _CLASSES.items()})
    finished = [outcome.by_name() for outcome in outcomes]
    groups = {
        name: [
            {"name": name} | {each.key: summarise(own[name], each.key).mean for each in headings} for own in finished
        ]
        for name in finished[0]
        if all(name in own for own in finished)
    }
    headings = [each._replace(has_spread=False) for each in headings]
    return [_table("Scores (%)", headings, groups)] if len(outcomes) > 1 and groups else []


def _headings(part: str, titles: Mapping[str, str]) -> list[Heading]:
    return [Heading(title, f"{part}_{key}") for key, title in titles.items()]


def _table(title: str, headings: Sequence[Heading], groups: Mapping[str, Sequence[Record]]) -> Table:
    return Table([column for heading in (_NAME, *headings) for column in _columns(heading, groups)], title)


def _columns(heading: Heading, groups: Mapping[str, Sequence[Record]]) -> Iterator[Column]:
    """The column and its spread, unless they would be empty."""
    if heading.scale is None:
        if any(texts := [_text(own, heading.key) for own in groups.values()]):
            yield Column(heading.title, texts)
        return
    means, spreads = zip(*(summarise(own, heading.key, heading.scale) for own in groups.values()), strict=True)
    if set(means) != {None}:
        yield Column(heading.title, means, decimals=heading.decimals)
    if heading.has_spread and set(spreads) != {None}:
        yield Column(SPREAD, spreads, decimals=heading.decimals)


def _text(records: Sequence[Record], key: str) -> str:
    values = [record[key] for record in records if record.get(key) is not None]
    if values and isinstance(values[0], bool):
        return "yes" if all(values) else "no"
    return "; ".join(dict.fromkeys(values))
