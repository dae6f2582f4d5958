"""Makes a run folder of a checkpoint that Pointcept trained."""

from __future__ import annotations

from pathlib import Path

from plantcept.models import runs
from plantcept.models.runs import Run
from plantcept.pointcept.importing import describe_import, imported_run
from plantcept.training import folder as folders


def import_pointcept(
    checkpoint: str | Path,
    *,
    out: str | Path,
    config: str | Path | None = None,
    unit: str | None = None,
    overwrite: bool = False,
) -> Run:
    """Convert a SpUNet-v1m1 or PT-v3m1 checkpoint to weights for `train`, `segment` and `evaluate`.

    `config` is by default the config.py that Pointcept saved with it. `unit` is that of the scans that it was
    trained on. Neither file is run, and Pointcept is not needed.
    """
    folder = Path(out)
    with folders.claimed(folder):
        if not overwrite:
            folders.refuse_if_used(folder, can_resume=False)
        run, tensors = imported_run(folder, Path(checkpoint), Path(config) if config else None, unit)
        folders.clear(folder)
        run.write_tensors(runs.WEIGHTS, tensors)
        run.save()
    describe_import(run)
    return run
