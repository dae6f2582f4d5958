"""Writes each plant of a row, a plot or a field to a file of its own."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from plantcept.cloud import Cloud
from plantcept.console import counted, log
from plantcept.data.inputs import Inputs, list_inputs
from plantcept.errors import PlantceptError
from plantcept.failures import Failures
from plantcept.growth.curves import day_number
from plantcept.interfaces import Scan
from plantcept.io import write
from plantcept.labels.plots import PLANT
from plantcept.plots.disk import open_field
from plantcept.plots.field import Field
from plantcept.plots.splitter import Splitter
from plantcept.results.records import Position, Results
from plantcept.results.tables import PLANTS
from plantcept.workflows.measure_outputs import check_tables
from plantcept.workflows.split_files import FORMATS, check_folders, format_for, replace_plants
from plantcept.workflows.split_names import Census

if TYPE_CHECKING:
    from plantcept.runs import Run

_PICTURE_POINTS = 300_000


def split(
    inputs: Inputs,
    *,
    out: str | Path,
    weights: str | Path | Run | None = None,
    format: str | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    picture: bool = False,
    overwrite: bool = False,
    device: str | None = None,
) -> list[Position]:
    """Write `out`/<scan>/plant_0001 and so on, and return the lines of `out`/plants.csv.

    A scan that fails does not stop the others: one `ScansFailedError` at the end names all that failed.
    An earlier run's plants are replaced, but one that another program saved only with `overwrite`.
    """
    if format not in (None, *FORMATS):
        raise PlantceptError(f"--format must be one of {', '.join(FORMATS)}, not {format!r}")
    out, scans = Path(out), list_inputs(inputs, labels=labels, out=out)
    check_tables(out, [PLANTS], [scan.path for scan in scans if scan.path])
    check_folders(scans, out, overwrite)
    splitter, census, failures = Splitter.load(weights, device), Census(), Failures(len(scans))
    for scan in sorted(scans, key=lambda scan: (scan.plant, day_number(scan.date or "D0"))):
        with failures.caught(scan.name), open_field(scan, out, labels, unit, up) as field:
            _write_plants(scan, field, splitter, census, out, format or format_for(scan), picture)
    if census.positions:
        PLANTS.write(out, Results((), positions=census.positions))
        log.info(f"{out / PLANTS.name}: {counted(len(census.positions), 'plant')}")
    failures.raise_any(census.positions)
    return census.positions


def _write_plants(
    scan: Scan, field: Field, splitter: Splitter, census: Census, out: Path, format: str, picture: bool
) -> None:
    """A plant's number is known only when all are found, so the files get their names last."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".plants-", dir=out) as staging:
        files: list[Path] = []
        places, drawn = [], []
        for plant in splitter.plants(field):
            files.append(Path(staging, f"{len(files)}.{format}"))
            write(plant.cloud, files[-1])
            places.append(plant.place)
            drawn.append(field.upright(plant.cloud.coord[:: field.count // _PICTURE_POINTS + 1]))
        named = census.add(scan, field, places)
        replace_plants(
            out / scan.name, {file: out / f"{own.name}.{format}" for file, own in zip(files, named, strict=True)}
        )
    if picture:
        from plantcept.picture import save_picture  # which is slow to import

        instance = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
        plants = Cloud(np.vstack(drawn), segment=np.full(len(instance), PLANT.id), instance=instance, classes=(PLANT,))
        save_picture(plants, out / f"{scan.name}.png")
