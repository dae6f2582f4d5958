"""Starts a run in its folder, or takes up one that was interrupted."""

from __future__ import annotations

from dataclasses import asdict

import torch

from plantcept import runs
from plantcept.console import counted, log
from plantcept.runs import Run
from plantcept.training import folder as folders
from plantcept.training.batches import Batches
from plantcept.training.resume import take_over
from plantcept.training.setup import Setup
from plantcept.training.trainer import Trainer


def begin(setup: Setup, earlier: Run | None, device: torch.device) -> tuple[Trainer, float]:
    """The trainer at its last checkpoint, if there is one, and the seconds that had been spent by then."""
    run = setup.run
    run.hardware = {"device": str(device), "threads": torch.get_num_threads()}
    if earlier:
        take_over(run, earlier)
    log.info(f"plan, for {device} with {counted(torch.get_num_threads(), 'thread')}:\n{run.plan}")

    batches = Batches([each.samples for each in setup.training], run.plan, run.classes, setup.network.min_points)
    trainer = Trainer(run, setup.network, batches, device)
    if not earlier:
        folders.clear(run.folder)
    run.save()
    runs.write_json(run.folder / runs.FINGERPRINT, asdict(setup.fingerprint))
    spent = trainer.restore() if (run.folder / runs.CHECKPOINT).exists() else 0.0
    if spent:
        log.info(f"resuming at step {trainer.step:,}")
    return trainer, spent
