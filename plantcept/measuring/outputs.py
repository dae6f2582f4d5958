"""The folder that `measure` writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from plantcept.console import counted, log
from plantcept.io import atomic_write, writing_outputs, written_as
from plantcept.io.outputs.checks import check_out
from plantcept.measuring.tables import TABLES, encoded, write_tables
from plantcept.report import Preview, write_traits_report
from plantcept.traits.results import Agreement, Results

_KIND, _REPORT = "measure", "report.html"


def check_outputs(out: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    check_out(out, _paths(out), inputs, _KIND, overwrite)


def is_untouched(draft: Path) -> bool:
    """Whether a draft is there, and still as `measure` wrote it."""
    return written_as(draft) == _KIND


def write_drafts(out: Path, drafts: Mapping[str, str]) -> list[Path]:
    """Write tables that the user is meant to edit, by name, and return them. One that was changed always stays."""
    with writing_outputs(_KIND):
        return _write_drafts(out, drafts)


def write_outputs(
    out: Path,
    results: Results,
    previews: Mapping[str, Preview],
    overwrite: bool = False,
    drafts: Mapping[str, str] = {},
) -> None:
    """Write all of the tables, the page and the `drafts`, or none."""
    with writing_outputs(_KIND, overwrite, earlier=_paths(out)):
        written = write_tables(out, results)
        write_traits_report(out / _REPORT, results, previews)
        written += _write_drafts(out, drafts)
    for agreement in results.agreements:
        log.info(_describe(agreement))
    if results.unmatched:
        reason, count = Counter(each.reason for each in results.unmatched).most_common(1)[0]
        log.warning(f"{counted(len(results.unmatched), 'reference value')} matched nothing; for {count:,}, {reason}")
    values = sum(row.value is not None for row in results.rows)
    flagged = sum(row.value is not None and bool(row.flag) for row in results.rows)
    log.info(f"{counted(values, 'value')} ({flagged:,} flagged) from {counted(len(previews), 'scan')}")
    log.info(f"{out}: {', '.join([*(path.name for path in written), _REPORT])}")


def _paths(out: Path) -> list[Path]:
    return [*(out / table.name for table in TABLES), out / _REPORT]


def _write_drafts(out: Path, drafts: Mapping[str, str]) -> list[Path]:
    free = {out / name: text for name, text in drafts.items() if not (out / name).exists() or is_untouched(out / name)}
    for path, text in free.items():
        with atomic_write(path) as file:
            file.write(encoded(text))
    return list(free)


def _describe(each: Agreement) -> str:
    parts = [
        counted(each.n, "pair"),
        "" if each.r2 is None else f"R2 {each.r2:.3f}",
        f"RMSE {each.rmse:.4g} {each.unit}",
        "" if each.mape is None else f"MAPE {each.mape:.1f}%",
        f"bias {each.bias:+.4g} {each.unit}",
    ]
    return f"{each.trait} against the reference: {', '.join(filter(None, parts))}"
