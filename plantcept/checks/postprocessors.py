"""What every post-processor must do. What it needs from a head comes from an installed one, fitted to the plant."""

from __future__ import annotations

import json
from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np

from plantcept import registry
from plantcept.checks import heads, plant
from plantcept.checks.case import CheckFailedError, Subject, expect
from plantcept.checks.organs import COVERAGE, POINTS, SMALLEST_ORGAN, classified, coverage, planned, with_classes
from plantcept.cloud import Cloud
from plantcept.errors import PluginError
from plantcept.interfaces import Instances


def takes_its_own_options(subject: Subject) -> None:
    """`__init__(self, min_points=1, ...)` needs a default for every option, and must take those in `trials` and those
    that `plan` returns. A run saves them as JSON, so use Python's numbers, not NumPy's."""
    for options in ({}, planned(subject.plugin), *subject.plugin.trials):
        subject.plugin(SMALLEST_ORGAN, **json.loads(json.dumps(dict(options))))


def numbers_and_scores_its_organs(subject: Subject) -> None:
    """Return `Instances(ids, scores)`. Each point has an integer index into `scores`, or -1 if it is of no organ or its
    class in `cloud.classes` is not `counted`. Scores run from 0 to 1."""
    _grouped(subject, classified(POINTS), _predictions(subject))


def takes_a_plant_without_organs(subject: Subject) -> None:
    """A scan may be tiny, or have no point of a counted class. Then return -1 for every point, and no scores."""
    cloud, predictions = classified(POINTS), _predictions(subject)
    predictions["probability"][:] = 0.95, 0.05
    _grouped(subject, replace(cloud, segment=np.full(len(cloud), plant.STEM.id)), predictions)
    for points in (1, 2, 15):
        _grouped(subject, classified(points), _predictions(subject, points))


def repeats_itself(subject: Subject) -> None:
    """Seed any random numbers, and copy `cloud` and `predictions` before changing them: other options are tried on the
    same ones."""
    cloud, predictions = classified(POINTS), _predictions(subject)
    before = deepcopy({"coord": cloud.coord, "segment": cloud.segment, **predictions})
    first, second = (subject.plugin(SMALLEST_ORGAN)(cloud, predictions) for _ in range(2))
    for key, values in {"coord": cloud.coord, "segment": cloud.segment, **predictions}.items():
        expect(np.array_equal(np.asarray(values), np.asarray(before[key])), f"it changed {key}")
    expect(np.array_equal(first.ids, second.ids), "two calls gave different organs")


def finds_leaves_that_are_apart(subject: Subject) -> None:
    """Lengths in `cloud.coord` are point spacings: neighbours are about 1 apart. Mend the default options, or derive
    them from labelled plants in `plan`."""
    covered = coverage(subject.plugin, _predictions(subject))
    expect(covered >= COVERAGE, f"its organs cover {covered:.0%} of {plant.LEAVES} leaves that do not touch")


def _predictions(subject: Subject, points: int = POINTS) -> dict[str, np.ndarray]:
    predictions = with_classes(points)
    if not (needs := set(subject.plugin.needs) - set(predictions)):
        return predictions
    head = _head_subject(_provider(needs))
    return heads.predicted(head, heads.fitted(head)[1], points)


def _provider(needs: set[str]) -> type:
    for name in registry.names("heads"):
        try:
            if needs <= set(getattr(head := registry.load("heads", name), "provides", ())):
                return head
        except PluginError:
            continue
    raise CheckFailedError(f"no installed head provides {', '.join(sorted(needs))}; register one, or correct `needs`")


@cache
def _head_subject(head: type) -> Subject:
    return Subject("heads", head.__name__, lambda: head)


def _grouped(subject: Subject, cloud: Cloud, predictions: dict[str, np.ndarray]) -> None:
    found = subject.plugin(SMALLEST_ORGAN)(cloud, predictions)
    expect(isinstance(found, Instances), f"it returned a {type(found).__name__}")
    ids, scores = found.ids, found.scores
    expect(ids.shape == (len(cloud),) and ids.dtype.kind == "i", f"{len(cloud)} points gave {ids.shape} {ids.dtype}")
    expect(ids.min() >= -1 and ids.max() < len(scores), f"ids from {ids.min()} to {ids.max()}, {len(scores)} scores")
    expect(((scores >= 0) & (scores <= 1)).all(), "a score is not between 0 and 1")
    expect((ids[cloud.segment == plant.STEM.id] == -1).all(), "points of the stem, which is not counted, are in organs")
