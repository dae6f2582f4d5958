"""The files of one scan's plants."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud
from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.io import OUTPUT_SUFFIXES, write
from plantcept.io.atomic import Moves, discard, remove_partials
from plantcept.io.outputs.checks import check_out, refuse_inputs
from plantcept.io.outputs.tables import write_csv
from plantcept.labels.plots import PLANT
from plantcept.plots.census import Census
from plantcept.plots.field import Field
from plantcept.plots.splitter import Splitter
from plantcept.traits.results import Position

KIND, TABLE = "split", "plants.csv"
_PICTURE_POINTS = 300_000
FORMATS = [name for name, suffix in OUTPUT_SUFFIXES.items() if suffix]
_PLANT_FILE = re.compile(rf"plant_\d+\.({'|'.join(FORMATS)})")


def format_for(scan: Scan) -> str:
    """LAS and LAZ stay what they are, so that GIS programs find their coordinate system."""
    suffix = scan.path.suffix.lower() if scan.path else ""
    return suffix[1:] if suffix in (".las", ".laz") else "ply"


def check_folders(scans: Sequence[Scan], out: Path, picture: bool, overwrite: bool) -> None:
    if blocked := [str(out / scan.name) for scan in scans if (out / scan.name).is_file()]:
        raise PlantceptError(f"{listed(blocked)}: a file is where the plants' folder would be; choose another --out")
    inputs = [scan.path for scan in scans if scan.path]
    earlier = [path for scan in scans for path in plant_files(out / scan.name)]
    pictures = [out / f"{scan.name}.png" for scan in scans if picture]
    refuse_inputs([out / scan.name / "plant" for scan in scans], inputs)
    check_out(out, [out / TABLE, *earlier, *pictures], inputs, KIND, overwrite)


def plant_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("plant_*") if _PLANT_FILE.fullmatch(path.name) and path.is_file())


def write_plants(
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


def draw_plants(drawn: list[np.ndarray], path: Path) -> None:
    from plantcept.picture import save_picture  # which is slow to import

    instance = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
    segment = np.full(len(instance), PLANT.id)
    save_picture(Cloud(np.vstack(drawn), segment=segment, instance=instance, classes=(PLANT,)), path)


def write_positions(path: Path, positions: Sequence[Position]) -> None:
    """Map coordinates need more digits than any trait."""
    write_csv(path, [each.name for each in fields(Position)], map(astuple, positions), digits=15)
