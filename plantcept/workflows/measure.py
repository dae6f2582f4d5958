"""Turns scans into a table of traits, follows their organs over time, and writes a report."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from plantcept import registry
from plantcept.cleaning.known_size import KnownSize
from plantcept.console import counted, listed, log
from plantcept.errors import PlantceptError
from plantcept.experiment.grouping import show_grouping
from plantcept.experiment.inputs import Inputs, find_experiment
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.table_files import TABLE_NAME
from plantcept.failures import Failures
from plantcept.inference.lazy_model import FOUND_BY, Model
from plantcept.measuring.curves import growth_curves
from plantcept.measuring.group_table import read_groups
from plantcept.measuring.groups import compare_groups
from plantcept.measuring.outputs import check_outputs, write_outputs
from plantcept.measuring.plant import Measurer
from plantcept.measuring.reference import Reference
from plantcept.measuring.series import Batch
from plantcept.measuring.tables import csv_text
from plantcept.measuring.task import PlotMeasurer, splitter_of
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
    diameter_height: float = 20.0,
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
    """Measure the plants in some files or folders, and write traits.csv and report.html under `out`.

    With `labels`, the scans' own organs are measured. So are those of a corrected file, and without `weights` those of
    any file that names them. Other scans are segmented, by default with the `crop`'s weights, or else with `anyplant`.
    A scan that shows several plants is split first. `plot` says that every scan does, or that none does.
    A bad scan does not stop the others: one `ScansFailedError` at the end names all that failed, and holds the results.
    Many scans are spread over `jobs` processes, or a Dask `cluster`. What `out` has of an unchanged scan is reused.
    Only with `overwrite` is a file replaced that `measure` did not write, or that has been changed since.
    """
    check_spread(jobs, cluster)
    if not 0 <= diameter_height < math.inf:
        raise PlantceptError(f"--diameter-height must be 0 mm or more, not {diameter_height}")
    if plot is False and plot_weights is not None:
        raise PlantceptError("--plot-weights splits plots, which --no-plot forbids")
    known_size = None if scale is None else KnownSize.parse(scale)
    leaf_instance = registry.load("datasets", registry.load("crops", crop).dataset).leaf_instance if crop else "leaf"
    tables = [Path(table) for table in (groups, reference) if table is not None]
    model = Model(weights, crop, device) if labels is None else None
    is_tuned = model is not None and weights is not None
    experiment = find_experiment(
        inputs,
        ScanOptions(labels, sown=sown),
        out,
        keep_outputs=model is not None and not is_tuned,
        corrections=model.training_folders if model and is_tuned else (),
        reference=reference,
    )
    scans, guesses = experiment.scans, experiment.guesses
    check_outputs(Path(out), [*tables, *(scan.path for scan in scans if scan.path)], overwrite)
    factors, notes = ({}, []) if groups is None else read_groups(groups, guesses)
    ruler = None if reference is None else Reference(reference, None if plot else guesses)
    notes += ruler.notes if ruler else []

    if weights is not None and labels is not None:
        notes.append("--weights is not used, since --labels says to measure the scans' own organs")
    elif model and weights is not None:
        model.checked(cluster)
    plot_model = None if plot_weights is None else Model(plot_weights, None, device)
    if plot_model:
        splitter_of(plot_model.checked(cluster))  # which refuses a model of organs
    log.info(f"{counted(len(scans), 'scan')} of {counted(len({scan.plant for scan in scans}), 'plant')}")
    show_grouping(scans)
    for note in notes:
        log.warning(note)

    measurer = Measurer(model, labels, unit, up, crop, leaf_instance, leaflets, diameter_height, clean, known_size)
    with ScanRunner(PlotMeasurer(measurer, plot_model, plot, Path(out)), Path(out), jobs, cluster) as run:
        batch = Batch(run, Failures(len(scans)))
        batch.measure(experiment)
    if not batch.rows:
        batch.failures.raise_any()  # and earlier outputs stay
    for remark, names in batch.remarks.items():
        notes.append(f"{remark}: {'all scans' if len(names) == batch.failures.scans > 1 else listed(names)}")
        (log.info if remark.startswith(FOUND_BY) else log.warning)(notes[-1])

    if doubts := experiment.doubts():
        notes += [f"no tracks or growth curves, since {doubt}" for doubt in doubts]
        notes.append(f"check the plants and dates in {Path(out, TABLE_NAME)}, copy it beside the scans, and run again")
        for note in notes[-len(doubts) - 1 :]:
            log.warning(note)
    if batch.census.positions and factors:
        factors = batch.census.in_groups(factors)
        notes.append("each plant of a plot counts as a replicate of its group, though those of one plot are more alike")
    if batch.census.positions and ruler:
        ruler.tie(batch.scans)
    trusted = [row for row in batch.rows if row.scan not in batch.meaningless]
    curves = growth_curves(trusted)
    comparisons = compare_groups(factors, trusted, curves) if factors else []
    agreements, unmatched = ruler.compare(batch.rows) if ruler else ([], [])
    failed, positions = batch.failures.messages, batch.census.positions
    results = Results(batch.rows, curves, comparisons, agreements, unmatched, failed, notes, positions)
    results = replace(results, columns={name: own for name, own in experiment.own_columns.items() if own})
    drafts = {TABLE_NAME: csv_text(*experiment.draft())} if doubts else {}
    write_outputs(Path(out), results, batch.previews, overwrite, drafts)
    batch.failures.raise_any(results)
    return results
