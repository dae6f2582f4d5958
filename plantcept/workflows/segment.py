"""Writes a labelled copy of each scan."""

from __future__ import annotations

from pathlib import Path

from plantcept.console import log
from plantcept.experiment.inputs import Inputs, list_inputs
from plantcept.experiment.options import ScanOptions
from plantcept.failures import Failures
from plantcept.inference.lazy_model import Model
from plantcept.inference.task import KIND, Labeller
from plantcept.io.outputs.atomic import remove_partials
from plantcept.io.outputs.checks import name_outputs
from plantcept.models.runs import Run
from plantcept.parallel.workers import check_spread
from plantcept.result_cache.runner import ScanRunner


def segment(
    inputs: Inputs,
    *,
    weights: str | Path | Run | None = None,
    crop: str | None = None,
    out: str | Path,
    format: str = "ply",
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    clean: bool = True,
    plot: bool | None = None,
    picture: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> list[Path]:
    """Label every point of some files or folders, and return what was written under `out`.

    Without `weights`, it uses those of the `crop` if it has any, and else `anyplant`.
    A scan that shows several plants is split first. `plot` says that every scan does, or that none does.
    A scan that cannot be read does not stop the others: one `ScansFailedError` at the end names all that failed.
    Earlier outputs are kept if the scan, model and options are the same. Else they are replaced, but a file that
    `segment` did not write, or that has been changed since, only with `overwrite`.
    Many scans are spread over `jobs` processes, or a Dask `cluster`.
    """
    check_spread(jobs, cluster)
    scans = list_inputs(inputs, ScanOptions(labels, sown=sown), out)
    outputs = name_outputs(scans, out := Path(out), KIND, format, picture, overwrite)
    (model := Model(weights, crop, device)).checked(cluster)
    if model.run.caveat:
        log.warning(model.run.caveat)
    labeller = Labeller(model, out, labels, unit, up, clean, plot, picture, overwrite)
    with ScanRunner(labeller, out, jobs, cluster) as run:
        outcomes = run([(scan, format) for scan in scans], "segmenting")
    remove_partials(*(path for scan in scans for path in labeller.paths(scan, format)))
    failures = Failures(len(scans))
    failures.messages += [message for each in outcomes for message in each.failures]
    written = [output for output, each in zip(outputs, outcomes, strict=True) if not each.failures]
    failures.raise_any(written)
    return written
