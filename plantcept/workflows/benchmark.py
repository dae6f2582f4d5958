"""Trains and scores several models under one split and budget, and writes their tables."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plantcept.console import log
from plantcept.experiment.inputs import Inputs, as_list
from plantcept.experiment.options import ScanOptions
from plantcept.io.outputs.checks import check_out
from plantcept.parallel.workers import open_workers
from plantcept.training.benchmark.layout import lay_out
from plantcept.training.benchmark.markdown import markdown
from plantcept.training.benchmark.options import BenchmarkOptions
from plantcept.training.benchmark.recipe import Recipe
from plantcept.training.benchmark.results import Comparison
from plantcept.training.benchmark.runner import KIND, OUTPUTS, PAGE, choose_hardware, complete
from plantcept.training.folder import claimed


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
    out, protocol = Path(out), Recipe() if recipe is None else Recipe.read(recipe)
    options = BenchmarkOptions(
        out=out,
        recipe=protocol,
        variants=protocol.rows([model] if isinstance(model, str) else model or [], settings | {"up": up}),
        sources=as_list(source),
        data=[str(root) for root in as_list(data)],
        scans=ScanOptions(labels, unit, up, sown, leaflets),
        seeds=seeds,
        folds=folds,
        jobs=jobs,
        cluster=cluster,
        patience=patience,
        device=device,
        overwrite=overwrite,
    )
    sources = options.open_sources()
    check_out(out, [out / name for name in OUTPUTS], [], KIND, overwrite)
    with claimed(out), open_workers(jobs or 1, cluster, out, is_isolated=True, patience=patience) as pool:
        outcomes = lay_out(sources, options, *choose_hardware(options, pool))
        comparison = Comparison(protocol.title or "Benchmark", outcomes, is_ranked=recipe is None)
        complete(comparison, options, pool)
    log.info(f"\n{markdown(comparison)}\nSee {out / PAGE}")
    return comparison
