"""Writes a copy of each scan, and its picture, under `--out`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.io import OUTPUT_SUFFIXES, write, writing_outputs, written_as
from plantcept.io.outputs.checks import check_out
from plantcept.io.seal import CORRECTED


@dataclass(frozen=True)
class CopyWriter:
    """`kind` is the command's name, and the rest its options."""

    kind: str
    out: Path
    format: str
    picture: bool
    overwrite: bool

    def __post_init__(self) -> None:
        if self.format not in OUTPUT_SUFFIXES:
            raise PlantceptError(f"--format must be one of {', '.join(OUTPUT_SUFFIXES)}, not {self.format!r}")

    def copy_of(self, scan: Scan) -> Path:
        return self.out / f"{scan.name}{OUTPUT_SUFFIXES[self.format]}"

    def picture_of(self, scan: Scan) -> Path:
        return self.out / f"{scan.name}.png"

    def check(self, scans: Sequence[Scan]) -> None:
        inputs = [scan.path for scan in scans if scan.path]
        for kind in dict.fromkeys(map(self._kind_of, scans)):
            own = [scan for scan in scans if self._kind_of(scan) == kind]
            outputs = [*map(self.copy_of, own), *(map(self.picture_of, own) if self.picture else ())]
            check_out(self.out, outputs, inputs, kind, self.overwrite)

    def write(self, scan: Scan, cloud: Cloud, drawn: Cloud | None) -> None:
        """The picture of an earlier result does not stay beside a new one."""
        picture = self.picture_of(scan)
        earlier = [picture] if written_as(picture) in (self.kind, self._kind_of(scan)) else []
        with writing_outputs(self._kind_of(scan), self.overwrite, earlier):
            write(cloud, self.copy_of(scan), self.format)
            if drawn is not None:
                from plantcept.picture import save_picture  # which is slow to import

                save_picture(drawn, picture)

    def _kind_of(self, scan: Scan) -> str:
        return self.kind + CORRECTED if scan.is_corrected else self.kind
