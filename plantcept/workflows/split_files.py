"""The files of one scan's plants."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.io import OUTPUT_SUFFIXES, was_written_here
from plantcept.workflows.outputs import refuse_inputs

FORMATS = [name for name, suffix in OUTPUT_SUFFIXES.items() if suffix]
_PLANT_FILE = re.compile(rf"plant_\d+\.({'|'.join(FORMATS)})")


def format_for(scan: Scan) -> str:
    """LAS and LAZ stay what they are, so that GIS programs find their coordinate system."""
    suffix = scan.path.suffix.lower() if scan.path else ""
    return suffix[1:] if suffix in (".las", ".laz") else "ply"


def check_folders(scans: Sequence[Scan], out: Path, overwrite: bool) -> None:
    """Stop if an earlier plant is an input, or without `overwrite` if another program saved it."""
    if blocked := [str(out / scan.name) for scan in scans if (out / scan.name).is_file()]:
        raise PlantceptError(f"{listed(blocked)}: a file is where the plants' folder would be; choose another --out")
    earlier = [path for scan in scans for path in _plant_files(out / scan.name)]
    refuse_inputs(
        [*earlier, *(out / scan.name / "plant" for scan in scans)], [scan.path for scan in scans if scan.path]
    )
    if not overwrite and (foreign := [str(path) for path in earlier if not was_written_here(path)]):
        raise PlantceptError(
            f"{listed(foreign)}: saved by another program, perhaps with corrections, and would be replaced; "
            "choose another --out, or give --overwrite"
        )


def replace_plants(folder: Path, moves: dict[Path, Path]) -> None:
    """Move finished files into a scan's folder, and remove the plants of an earlier run that they do not replace."""
    folder.mkdir(parents=True, exist_ok=True)
    for source, target in moves.items():
        source.replace(target)
    for stale in set(_plant_files(folder)) - set(moves.values()):
        stale.unlink()


def _plant_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("plant_*") if _PLANT_FILE.fullmatch(path.name) and path.is_file())
