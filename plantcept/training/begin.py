"""Starts a run in its folder, or takes up one that was interrupted."""

from __future__ import annotations

from dataclasses import asdict

import torch

from plantcept.console import counted, log
from plantcept.models import runs
from plantcept.models.runs import Run
from plantcept.training import folder as folders
from plantcept.training.batches import Batches
from plantcept.training.resume import take_over
from plantcept.training.setup import Setup
from plantcept.training.team import Team
from plantcept.training.trainer import Trainer


def begin(setup: Setup, earlier: Run | None, team: Team) -> tuple[Trainer, float]:
    """The trainer at its last checkpoint, if there is one, and the seconds that had been spent by then."""
    run = setup.run
    run.hardware = {"device": str(team.device), "devices": team.size, "threads": torch.get_num_threads()}
    if earlier:
        take_over(run, earlier)
    devices = f"{team.size} processes, each on {team.device.type}" if team.size > 1 else team.device
    log.info(f"plan, for {devices} with {counted(torch.get_num_threads(), 'thread')}:\n{run.plan}")

    scans = [each.samples for each in setup.training]
    trainer = Trainer(run, setup.network, Batches(scans, run.plan, run.classes, setup.network.min_points, team), team)
    if not earlier:
        folders.clear(run.folder)
    run.save()
    runs.write_json(run.folder / runs.FINGERPRINT, asdict(setup.fingerprint))
    spent = trainer.restore() if (run.folder / runs.CHECKPOINT).exists() else 0.0
    if spent:
        log.info(f"resuming at step {trainer.step:,}")
    return trainer, spent
