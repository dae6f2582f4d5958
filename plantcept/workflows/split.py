"""Writes each plant of a row, a plot or a field to a file of its own."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import plantcept
from plantcept.cloud import Cloud
from plantcept.console import counted, log
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import Inputs, list_inputs
from plantcept.experiment.options import ScanOptions
from plantcept.failures import Failures
from plantcept.inference.learnt_splitter import splitter_of
from plantcept.interfaces import Scan
from plantcept.io import write, writing_outputs
from plantcept.io.outputs.atomic import Moves, discard, remove_partials
from plantcept.io.outputs.checks import earlier_picture
from plantcept.labels.plots import PLANT
from plantcept.measuring.curves import day_number
from plantcept.measuring.tables import PLANTS
from plantcept.plots.census import Census
from plantcept.plots.disk import open_field
from plantcept.plots.field import Field
from plantcept.plots.files import FORMATS, KIND, check_folders, format_for, plant_files
from plantcept.plots.splitter import Splitter
from plantcept.traits.results import Position, Results

if TYPE_CHECKING:
    from plantcept.models.runs import Run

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
    An earlier run's plants are replaced, but one that has been changed since only with `overwrite`.
    """
    if format not in (None, *FORMATS):
        raise PlantceptError(f"--format must be one of {', '.join(FORMATS)}, not {format!r}")
    out, scans = Path(out), list_inputs(inputs, ScanOptions(labels), out)
    check_folders(scans, out, picture, overwrite)
    splitter = splitter_of(None if weights is None else plantcept.Segmenter.load(weights, device))
    census, failures = Census(), Failures(len(scans))
    earlier: list[Path] = []
    with writing_outputs(KIND, overwrite, earlier) as moves:
        for scan in sorted(scans, key=lambda scan: (scan.plant, day_number(scan.date or "D0"))):
            drawn, image = None, out / f"{scan.name}.png"
            with failures.caught(scan.name), open_field(scan, out, ScanOptions(labels, unit, up)) as field:
                drawn = _write_plants(scan, field, splitter, census, out, format or format_for(scan), moves)
                earlier += [*plant_files(out / scan.name), *earlier_picture(image, KIND)]
            if picture and drawn:
                _draw(drawn, image)
        if census.positions:
            PLANTS.write(out, Results((), positions=census.positions))
    if census.positions:
        log.info(f"{out / PLANTS.name}: {counted(len(census.positions), 'plant')}")
    failures.raise_any(census.positions)
    return census.positions


def _write_plants(
    scan: Scan, field: Field, splitter: Splitter, census: Census, out: Path, format: str, moves: Moves
) -> list[np.ndarray]:
    """Returns some points of each plant. Its number is known only when all are found, so files get their names last."""
    files: list[Path] = []
    places, drawn = [], []
    remove_partials(unnamed := out / scan.name / f"plant.{format}")
    try:
        for plant in splitter.plants(field):
            write(plant.cloud, unnamed)
            files.append(moves.pop(unnamed))
            places.append(plant.place)
            drawn.append(field.upright(plant.cloud.coord[:: field.count // _PICTURE_POINTS + 1]))
        named = census.add(scan, field, places)
    except BaseException:
        for file in files:
            discard(file)
        raise
    moves.update({out / f"{own.name}.{format}": file for file, own in zip(files, named, strict=True)})
    return drawn


def _draw(drawn: list[np.ndarray], path: Path) -> None:
    from plantcept.picture import save_picture  # which is slow to import

    instance = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
    segment = np.full(len(instance), PLANT.id)
    save_picture(Cloud(np.vstack(drawn), segment=segment, instance=instance, classes=(PLANT,)), path)
