"""The files of one scan's plants."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.io import OUTPUT_SUFFIXES
from plantcept.io.outputs.checks import check_out, refuse_inputs
from plantcept.measuring.tables import PLANTS

KIND = "split"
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
    check_out(out, [out / PLANTS.name, *earlier, *pictures], inputs, KIND, overwrite)


def plant_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("plant_*") if _PLANT_FILE.fullmatch(path.name) and path.is_file())
