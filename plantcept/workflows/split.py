"""Writes each plant of a row, a plot or a field to a file of its own."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import plantcept
from plantcept.console import counted, log
from plantcept.errors import PlantceptError
from plantcept.experiment.dates import day_number
from plantcept.experiment.inputs import Inputs, list_inputs
from plantcept.experiment.options import ScanOptions
from plantcept.failures import Failures
from plantcept.inference.learnt_splitter import splitter_of
from plantcept.io import writing_outputs, written_as
from plantcept.plots.census import Census
from plantcept.plots.disk import open_field
from plantcept.plots.files import (
    FORMATS,
    KIND,
    TABLE,
    check_folders,
    draw_plants,
    format_for,
    plant_files,
    write_plants,
    write_positions,
)
from plantcept.traits.results import Position

if TYPE_CHECKING:
    from plantcept.models.runs import Run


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
    out, options = Path(out), ScanOptions(labels, unit, up)
    scans = list_inputs(inputs, options, out)
    check_folders(scans, out, picture, overwrite)
    splitter = splitter_of(None if weights is None else plantcept.Segmenter.load(weights, device))
    census, failures = Census(), Failures(len(scans))
    earlier: list[Path] = []
    with writing_outputs(KIND, overwrite, earlier) as moves:
        for scan in sorted(scans, key=lambda scan: (scan.plant, day_number(scan.date or "D0"))):
            drawn, image = None, out / f"{scan.name}.png"
            with failures.caught(scan.name), open_field(scan, out, options) as field:
                drawn = write_plants(scan, field, splitter, census, out, format or format_for(scan), moves)
                earlier += [*plant_files(out / scan.name), *([image] if written_as(image) == KIND else [])]
            if picture and drawn:
                draw_plants(drawn, image)
        if census.positions:
            write_positions(out / TABLE, census.positions)
    if census.positions:
        log.info(f"{out / TABLE}: {counted(len(census.positions), 'plant')}")
    failures.raise_any(census.positions)
    return census.positions
