"""Writes a copy of each raw scan in which only the plant has a class."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from plantcept.cleaning.cleaned_copy import CleanOptions, cleaned_copy
from plantcept.cleaning.known_size import KnownSize
from plantcept.cleaning.steps import Steps
from plantcept.console import log, progress
from plantcept.experiment.copy_writer import CopyWriter
from plantcept.experiment.inputs import Inputs, list_inputs, read_input
from plantcept.experiment.options import ScanOptions
from plantcept.failures import Failures
from plantcept.io.outputs import unsealed
from plantcept.io.outputs.replacing import would_be_lost


def clean(
    inputs: Inputs,
    *,
    out: str | Path,
    steps: str | Sequence[str] = "default",
    scale: str | None = None,
    upright: bool = False,
    drop: bool = False,
    format: str = "ply",
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    picture: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Remove pot, ground, floaters and noise from some files or folders, and return what was written under `out`.

    Removed rows stay, as class -1, unless `drop` is given. Only `scale` and `upright` change coordinates.
    A bad scan does not stop the others: one `ScansFailedError` at the end names all that failed.
    """
    options = CleanOptions(Steps.parse(steps), None if scale is None else KnownSize.parse(scale), upright, drop)
    given, writer = ScanOptions(labels, unit, up), CopyWriter("clean", Path(out), format, picture, overwrite)
    scans = list_inputs(inputs, given, out)
    writer.check(scans)
    failures, written = Failures(len(scans)), []
    for scan in progress(scans, "cleaning"):
        with failures.caught(scan.name):
            cloud, copy = read_input(scan, given), writer.copy_of(scan)
            if not (overwrite or cloud.classes) and unsealed.scan_kind(copy) == "write":
                raise would_be_lost([copy])  # its labels cannot have come from this scan
            cloud, drawn, summary = cleaned_copy(cloud, options, picture)
            writer.write(scan, cloud, drawn)
            written.append(copy)
            log.info(f"{copy}: {summary}")
            del cloud, drawn  # or two scans would be in memory while the next is read
    failures.raise_any(written)
    return written
