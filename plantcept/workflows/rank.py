"""Orders unlabelled scans by how much a model would learn from their correction."""

from __future__ import annotations

from pathlib import Path

from plantcept.console import progress
from plantcept.experiment.inputs import Inputs, list_inputs, read_input
from plantcept.experiment.options import ScanOptions
from plantcept.failures import Failures
from plantcept.inference.ranking import Ranking, candidate_of, ordered
from plantcept.inference.segmenter import Segmenter
from plantcept.models.runs import Run


def rank(
    inputs: Inputs,
    *,
    weights: str | Path | Run | None = None,
    crop: str | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    clean: bool = True,
    device: str | None = None,
) -> Ranking:
    """Segment each scan, and put those first that the model is least sure of and that are unlike each other.

    A scan that cannot be read does not stop the others: the ranking is then the `result` of a `ScansFailedError`.
    """
    options, run = ScanOptions(labels, unit, up, sown), Run.open(weights, crop)
    scans = list_inputs(inputs, options)
    segmenter, failures, candidates = Segmenter.load(run, device), Failures(len(scans)), []
    for scan in progress(scans, "ranking"):
        with failures.caught(scan.name):
            candidates.append(candidate_of(read_input(scan, options), run, segmenter, clean))
    ranking = Ranking(ordered(candidates))
    failures.raise_any(ranking)
    return ranking
