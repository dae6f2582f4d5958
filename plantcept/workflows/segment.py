"""Writes a labelled copy of each scan."""

from __future__ import annotations

from pathlib import Path

from plantcept.console import log
from plantcept.experiment.copy_writer import CopyWriter
from plantcept.experiment.inputs import Inputs, find_experiment
from plantcept.experiment.options import ScanOptions
from plantcept.failures import Failures
from plantcept.inference.lazy_model import Model
from plantcept.inference.task import SegmentTask
from plantcept.io.atomic import remove_partials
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

    Without `weights`, it uses those of the `crop` if it has any, and else `anyplant`. Corrected labels are kept.
    A scan that shows several plants is split first. `plot` says that every scan does, or that none does.
    A scan that cannot be read does not stop the others: one `ScansFailedError` at the end names all that failed.
    Earlier outputs are kept if the scan, model and options are the same. Else they are replaced, but a file that
    `segment` did not write, or that has been changed since, only with `overwrite`.
    Many scans are spread over `jobs` processes, or a Dask `cluster`.
    """
    check_spread(jobs, cluster)
    options, writer = ScanOptions(labels, unit, up, sown), CopyWriter("segment", Path(out), format, picture, overwrite)
    (model := Model(weights, crop, device)).checked(cluster)
    scans = find_experiment(inputs, options, out, corrections=model.training_folders).scans
    writer.check(scans)
    if model.run.caveat:
        log.warning(model.run.caveat)
    with ScanRunner(SegmentTask(model, options, clean, plot, writer), writer.out, jobs, cluster) as run:
        outcomes = run([(scan, format) for scan in scans], "segmenting")
    remove_partials(*map(writer.copy_of, scans), *map(writer.picture_of, scans))
    written = [writer.copy_of(scan) for scan, each in zip(scans, outcomes, strict=True) if not each.failures]
    Failures(len(scans), [message for each in outcomes for message in each.failures]).raise_any(written)
    return written
