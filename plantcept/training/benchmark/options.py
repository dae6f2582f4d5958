"""What the user asks of `benchmark`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from plantcept.errors import PlantceptError
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import Source, open_sources
from plantcept.parallel.workers import check_spread
from plantcept.training.benchmark.recipe import Recipe, Settings


@dataclass(frozen=True, kw_only=True)
class BenchmarkOptions:
    out: Path
    recipe: Recipe
    variants: Mapping[str, Settings]  # by the name of their row
    sources: Sequence[str | Path]
    data: Sequence[str]  # where the named datasets lie
    scans: ScanOptions
    seeds: int
    folds: int | None
    jobs: int | None
    cluster: str | None
    patience: float
    device: str | None
    overwrite: bool

    def __post_init__(self) -> None:
        for name, value, least in (("seeds", self.seeds, 1), ("folds", 2 if self.folds is None else self.folds, 2)):
            if not isinstance(value, int) or value < least:
                raise PlantceptError(f"--{name} must be a whole number from {least}, not {value!r}")
        if not self.patience > 0:
            raise PlantceptError(f"--patience must be a number of minutes above 0, not {self.patience!r}")
        check_spread(self.jobs, self.cluster)

    def open_sources(self) -> list[Source]:
        """Each row's process does this again, since a dataset need not be picklable."""
        return open_sources(list(map(_parts, self.sources or self.recipe.datasets)) or [[]], self.data, self.scans)


def _parts(name: str | Path) -> list[str]:
    """Splits "a+b", unless it is a path."""
    if isinstance(name, str):
        return [name] if Path(name).exists() else name.split("+")
    return [str(name.absolute())]
