"""Turns scans into a table of traits, follows their organs over time, and writes a report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from plantcept.cleaning.known_size import KnownSize
from plantcept.experiment.inputs import Inputs, find_experiment
from plantcept.experiment.options import ScanOptions
from plantcept.inference.lazy_model import Model
from plantcept.measuring.analysis import Analysis
from plantcept.measuring.options import MeasureOptions
from plantcept.measuring.outputs import check_outputs, write_outputs
from plantcept.measuring.series import measure_experiment
from plantcept.measuring.task import MeasureTask
from plantcept.parallel.workers import check_spread
from plantcept.result_cache.runner import ScanRunner
from plantcept.traits.results import Results

if TYPE_CHECKING:
    from plantcept.models.runs import Run


def measure(
    inputs: Inputs,
    *,
    out: str | Path,
    weights: str | Path | Run | None = None,
    crop: str | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    groups: str | Path | None = None,
    reference: str | Path | None = None,
    diameter_height: float | None = None,
    leaflets: bool = False,
    clean: bool = True,
    scale: str | None = None,
    plot: bool | None = None,
    plot_weights: str | Path | Run | None = None,
    overwrite: bool = False,
    device: str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Results:
    """Measure the plants in some files or folders, and write their tables, graphs and report.html under `out`.

    With `labels`, the scans' own organs are measured. So are those of a corrected file, and without `weights` those of
    any file that names them. Other scans are segmented, by default with the `crop`'s weights, or else with `anyplant`.
    A scan that shows several plants is split first. `plot` says that every scan does, or that none does.
    A bad scan does not stop the others: one `ScansFailedError` at the end names all that failed, and holds the results.
    Many scans are spread over `jobs` processes, or a Dask `cluster`. What `out` has of an unchanged scan is reused.
    Only with `overwrite` is a file replaced that `measure` did not write, or that has been changed since.
    """
    check_spread(jobs, cluster)
    size = None if scale is None else KnownSize.parse(scale)
    options = MeasureOptions(ScanOptions(labels, unit, up, sown, leaflets), crop, diameter_height, clean, size, plot)
    model = Model(weights, crop, device) if labels is None else None
    task = MeasureTask(options, model, Model(plot_weights, None, device) if plot_weights else None, out := Path(out))
    task.check_models(cluster)

    corrections, keep_outputs = [out, *model.training_folders] if model else [], labels is None and weights is None
    experiment = find_experiment(
        inputs, options.scan, out, keep_outputs=keep_outputs, corrections=corrections, reference=reference
    )
    check_outputs(out, experiment, [groups, reference], overwrite)
    analysis = Analysis(experiment, groups, reference, has_plots=bool(plot))
    if weights is not None and labels is not None:
        analysis.note("--weights is not used, since --labels says to measure the scans' own organs")

    with ScanRunner(task, out, jobs, cluster) as run:
        batch = measure_experiment(experiment, run)
    results = analysis.results(batch)
    write_outputs(out, results, batch, experiment, overwrite)
    batch.failures.raise_any(results)
    return results
