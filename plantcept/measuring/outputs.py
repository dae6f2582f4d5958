"""The folder that `measure` writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from plantcept.console import counted, log
from plantcept.experiment.experiment import Experiment
from plantcept.experiment.table_files import TABLE_NAME
from plantcept.graph.mtg import mtg_file
from plantcept.io import writing_outputs, written_as
from plantcept.io.atomic import atomic_write
from plantcept.io.outputs.checks import check_out
from plantcept.io.outputs.tables import write_csv
from plantcept.measuring.series import Batch
from plantcept.measuring.tables import TABLES, write_tables
from plantcept.report import write_traits_report
from plantcept.traits.results import Agreement, Results

_KIND, _REPORT, _GRAPHS = "measure", "report.html", "plants.mtg"


def check_outputs(out: Path, experiment: Experiment, tables: Sequence[str | Path | None], overwrite: bool) -> None:
    inputs = [Path(path) for path in (*tables, *(scan.path for scan in experiment.guesses)) if path]
    check_out(out, _paths(out), inputs, _KIND, overwrite)


def write_outputs(out: Path, results: Results, batch: Batch, experiment: Experiment, overwrite: bool) -> None:
    """Write all of the files, or none. A table of scans that the user has changed always stays."""
    draft = out / TABLE_NAME
    is_free = not draft.exists() or written_as(draft) == _KIND
    with writing_outputs(_KIND, overwrite, earlier=[*_paths(out), draft] if is_free else _paths(out)):
        written = write_tables(out, results)
        if batch.structures:
            _write_graphs(out / _GRAPHS, batch)
            written.append(out / _GRAPHS)
        if is_free and experiment.doubts():
            write_csv(draft, *experiment.draft())
            written.append(draft)
        write_traits_report(out / _REPORT, results, batch.previews)
    for agreement in results.agreements:
        log.info(_describe(agreement))
    if results.unmatched:
        reason, count = Counter(each.reason for each in results.unmatched).most_common(1)[0]
        log.warning(f"{counted(len(results.unmatched), 'reference value')} matched nothing; for {count:,}, {reason}")
    values = sum(row.value is not None for row in results.rows)
    flagged = sum(row.value is not None and bool(row.flag) for row in results.rows)
    log.info(f"{counted(values, 'value')} ({flagged:,} flagged) from {counted(len(batch.previews), 'scan')}")
    log.info(f"{out}: {', '.join([*(path.name for path in written), _REPORT])}")


def _paths(out: Path) -> list[Path]:
    return [*(out / table.name for table in TABLES), out / _GRAPHS, out / _REPORT]


def _write_graphs(path: Path, batch: Batch) -> None:
    plants = [
        (own.mtg, {"scan": scan.name, "plant": scan.plant, "date": scan.date or "", "unit": own.unit})
        for scan in batch.scans
        if (own := batch.structures.get(scan.name))
    ]
    with atomic_write(path) as file:
        file.writelines(f"{line}\n".encode() for line in mtg_file(plants))


def _describe(each: Agreement) -> str:
    parts = [
        counted(each.n, "pair"),
        "" if each.r2 is None else f"R2 {each.r2:.3f}",
        f"RMSE {each.rmse:.4g} {each.unit}",
        "" if each.mape is None else f"MAPE {each.mape:.1f}%",
        f"bias {each.bias:+.4g} {each.unit}",
    ]
    return f"{each.trait} against the reference: {', '.join(filter(None, parts))}"
