"""The folder that `measure` writes."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from plantcept.console import counted, log
from plantcept.errors import PlantceptError
from plantcept.report import Preview, write_traits_report
from plantcept.results.records import Agreement, Results
from plantcept.results.tables import TABLES, Table, write_tables
from plantcept.workflows.outputs import refuse_inputs

_REPORT = "report.html"


def check_outputs(out: Path, inputs: Sequence[Path]) -> None:
    check_tables(out, TABLES, inputs)
    refuse_inputs([out / _REPORT], inputs)


def check_tables(out: Path, tables: Sequence[Table], inputs: Sequence[Path]) -> None:
    """Stop before the work if its results could not be written, or would replace something of the user's."""
    nearest = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise PlantceptError(f"{nearest} is a file; --out names a folder")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise PlantceptError(f"{out} cannot be written: {error.strerror}") from error
    refuse_inputs([out / table.name for table in tables], inputs)
    for table in tables:
        if (path := out / table.name).exists() and not (path.is_file() and table.is_at(path)):
            raise PlantceptError(f"{path} is not as plantcept wrote it, and would be lost; move it, or change --out")


def write_outputs(out: Path, results: Results, previews: Mapping[str, Preview]) -> None:
    written = write_tables(out, results)
    write_traits_report(out / _REPORT, results, previews)
    for agreement in results.agreements:
        log.info(_describe(agreement))
    if results.unmatched:
        reason, count = Counter(each.reason for each in results.unmatched).most_common(1)[0]
        log.warning(f"{counted(len(results.unmatched), 'reference value')} matched nothing; for {count:,}, {reason}")
    values = sum(row.value is not None for row in results.rows)
    flagged = sum(row.value is not None and bool(row.flag) for row in results.rows)
    log.info(f"{counted(values, 'value')} ({flagged:,} flagged) from {counted(len(previews), 'scan')}")
    log.info(f"{out}: {', '.join([*(path.name for path in written), _REPORT])}")


def _describe(each: Agreement) -> str:
    parts = [
        counted(each.n, "pair"),
        "" if each.r2 is None else f"R2 {each.r2:.3f}",
        f"RMSE {each.rmse:.4g} {each.unit}",
        "" if each.mape is None else f"MAPE {each.mape:.1f}%",
        f"bias {each.bias:+.4g} {each.unit}",
    ]
    return f"{each.trait} against the reference: {', '.join(filter(None, parts))}"
