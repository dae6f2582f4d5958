"""Trains and scores several models under one split and budget, and writes their tables."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plantcept.console import counted, log
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import Inputs, as_list
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import open_sources
from plantcept.io import atomic_write, writing_outputs
from plantcept.io.outputs.checks import check_out
from plantcept.parallel.workers import check_spread, open_workers
from plantcept.training.benchmark.layout import Layout, folder_names
from plantcept.training.benchmark.page import write_benchmark_report
from plantcept.training.benchmark.processes import hardware, hardware_of, run_rows
from plantcept.training.benchmark.recipe import Recipe
from plantcept.training.benchmark.records import Record, run_title
from plantcept.training.benchmark.rows import ERROR, Row
from plantcept.training.benchmark.summary import Comparison
from plantcept.training.benchmark.text import markdown, write_records
from plantcept.training.folder import claimed

PAGE = "benchmark.html"
_KIND, _TABLE, _TEXT = "benchmark", "benchmark.csv", "benchmark.md"


def benchmark(
    source: Inputs | None = None,
    *,
    out: str | Path,
    model: str | Sequence[str] | None = None,
    recipe: str | Path | None = None,
    seeds: int = 1,
    folds: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    patience: float = 15.0,
    overwrite: bool = False,
    data: Inputs | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    leaflets: bool = False,
    device: str | None = None,
    **settings: Any,
) -> Comparison:
    """Compare models, by default all that are installed, on each dataset or folder. "a+b" joins two into one.

    `settings` are those of `train`, such as `minutes=3`, and hold for every row. Rows that `out` has already are kept
    or resumed. A row that fails does not stop the others, and is among the result's `failures`. So is one that
    makes no progress for `patience` minutes. `jobs` rows run at once, by default one, or else on a Dask `cluster`.
    """
    for name, value, least in (("seeds", seeds, 1), ("folds", 2 if folds is None else folds, 2)):
        if not isinstance(value, int) or value < least:
            raise PlantceptError(f"--{name} must be a whole number from {least}, not {value!r}")
    if not patience > 0:
        raise PlantceptError(f"--patience must be a number of minutes above 0, not {patience!r}")
    check_spread(jobs, cluster)
    if {"weights", "from_scratch"} & set(settings):
        raise PlantceptError("a benchmark trains every model from scratch, and takes no weights")
    protocol = Recipe() if recipe is None else Recipe.read(recipe)
    variants = protocol.rows([model] if isinstance(model, str) else model or [], settings | {"up": up})
    groups = [_parts(name) for name in as_list(source) or protocol.datasets] or [[]]
    arguments: dict[str, Any] = {"groups": groups, "data": [str(root) for root in as_list(data)], "labels": labels}
    arguments |= {"unit": unit, "up": up, "sown": sown, "leaflets": leaflets}
    sources = open_sources(groups, data, ScanOptions(labels, unit, up, sown, leaflets))
    out, jobs = Path(out), jobs or 1
    check_out(out, [out / name for name in (_TABLE, _TEXT, PAGE)], [], _KIND, overwrite)

    with claimed(out), open_workers(jobs, cluster, out, is_isolated=True, patience=patience) as workers:
        device, threads = hardware_of(workers, device) if cluster else hardware(device)
        threads = max(1, threads // jobs)
        layout = Layout(protocol, variants, seeds, folds, device, threads, None if cluster else jobs, arguments)
        names = folder_names(each.title for each in sources)
        outcomes = [layout.outcome(sources[index], index, out / "runs" / name) for index, name in enumerate(names)]
        comparison = Comparison(protocol.title or "Benchmark", outcomes, is_ranked=recipe is None)
        waiting = _prepared([row for outcome in outcomes for row in outcome.rows], overwrite)
        for outcome in outcomes:
            log.info("\n".join([f"{outcome.dataset}:", *outcome.notes]))
            for row in outcome.rows:
                if row not in waiting:
                    outcome.add(row)
        log.info(f"{counted(len(waiting), 'run')} to do, {len(comparison.records)} done already")
        _write(out, comparison, overwrite)
        try:
            for done, row in enumerate(run_rows(waiting, workers), 1):
                _announce(f"{done}/{len(waiting)}", outcomes[row.source].add(row))
                _write(out, comparison, overwrite)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The same command goes on from here") from None
    log.info(f"\n{markdown(comparison)}\nSee {out / PAGE}")
    return comparison


def _parts(name: str | Path) -> list[str]:
    """A path stays one, whatever it is called."""
    if isinstance(name, str):
        return [name] if Path(name).exists() else name.split("+")
    return [str(name.absolute())]


def _prepared(rows: Sequence[Row], overwrite: bool) -> list[Row]:
    """The rows that have no result yet, each with its folder ready. Nothing changes unless all can go on."""
    kept = [not overwrite and row.has_work_to_keep() for row in rows]
    for row, is_kept in zip(rows, kept, strict=True):
        if not is_kept:
            row.clear()
        (row.folder / ERROR).unlink(missing_ok=True)
        row.save()
    return [row for row in rows if row.result is None]


def _announce(place: str, record: Record) -> None:
    if record["error"]:
        log.warning(f"{place} {run_title(record)} failed: {record['error']}")
    else:
        log.info(f"{place} {run_title(record)} on {record['dataset']}: test mIoU {100 * record['test_miou']:.1f}")


def _write(out: Path, comparison: Comparison, overwrite: bool) -> None:
    with writing_outputs(_KIND, overwrite):
        write_records(out / _TABLE, comparison)
        with atomic_write(out / _TEXT) as file:
            file.write(markdown(comparison).encode(errors="backslashreplace"))
        write_benchmark_report(out / PAGE, comparison)
