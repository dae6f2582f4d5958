"""What a process other than the first does in training. It gets all from the leader, and touches no file."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor

from plantcept.models.network import Network
from plantcept.models.runs import Run
from plantcept.ops.runtime.threads import share_threads
from plantcept.training.batches import Batches
from plantcept.training.setup import Setup
from plantcept.training.team import Team
from plantcept.training.trainer import Trainer


class Lesson(NamedTuple):
    run: Run
    step: int
    optimizer: dict[str, Tensor]
    scans: int  # their samples follow one by one, so that they are never in memory twice


def teach(trainer: Trainer, setup: Setup) -> None:
    """The leader's side of `follow`. The weights come with the first step."""
    team, optimizer = trainer.team, {name: each.cpu() for name, each in trainer.optimizer.state_dict().items()}
    team.meet()
    team.told(Lesson(setup.run, trainer.step, optimizer, len(setup.training)))
    for each in setup.training:
        team.told(each.samples)


def follow(team: Team) -> Run:
    """Take the steps that the leader takes, and return its finished run."""
    team.meet()
    if isinstance(lesson := team.told(), Run):
        return lesson
    share_threads()
    scans, plan, classes = [team.told() for _ in range(lesson.scans)], lesson.run.plan, lesson.run.classes
    network = Network(plan, classes)
    trainer = Trainer(lesson.run, network, Batches(scans, plan, classes, network.min_points, team), team)
    trainer.step = lesson.step
    trainer.optimizer.load_state_dict(lesson.optimizer)
    trainer.follow()
    return team.told()
