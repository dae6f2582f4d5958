"""Gets a run ready: reads the scans, plans, and builds the network. Nothing is written here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.console import listed, log
from plantcept.conventions import AXES
from plantcept.data.classes import relabelled, united
from plantcept.data.examples import Example, load_examples
from plantcept.data.frames import upright_frame
from plantcept.data.prepare import transformed
from plantcept.data.source import Source
from plantcept.failures import Failures
from plantcept.models.network import Network
from plantcept.planning.clustering import with_planned_scales
from plantcept.planning.fingerprint import Fingerprint, plant_ups, take_fingerprint
from plantcept.planning.plan import Plan
from plantcept.planning.planner import Choice, Planner
from plantcept.planning.upright import standing_axis
from plantcept.runs import Run
from plantcept.training.split import check_validation, show_split, training_part, usable_scans
from plantcept.training.transfer import inherited_settings, transfer

_PLUGIN_KINDS = {"model": "backbones", "head": "heads", "postprocessor": "postprocessors", "sampler": "samplers"}


@dataclass(frozen=True)
class Setup:
    run: Run
    network: Network
    fingerprint: Fingerprint
    training: Sequence[Example]  # upright, like `validation`
    validation: Sequence[Example]
    unreadable: Failures

    @property
    def scored_on(self) -> str:
        return "validation" if self.validation else "training"


def set_up(folder: Path, source: Source, given: Mapping[str, Choice], start: Run | None, device: torch.device) -> Setup:
    scans = usable_scans(source)
    seen_plants, seen_scans = (start.trained_plants, start.trained_scans) if start else ([], [])
    planner = Planner((inherited_settings(start) if start else {}) | dict(given), scans, seen_plants, device)
    plugins_of({name: value for name, (value, _) in given.items()})  # a misspelt name should not wait for the data
    held_out = set(planner["validation_plants"])
    check_validation(held_out, scans)
    show_split(source, scans, held_out)

    sampler, seed = registry.load("samplers", planner["sampler"])(), planner["seed"]
    most_points = planner.most_points
    unreadable = Failures(len(scans))
    examples = load_examples(source, scans, most_points, sampler, seed, unreadable)
    for message in unreadable.messages:
        log.warning(f"left out: {message}")
    classes = united(each for example in examples for each in example.cloud.classes)
    examples = [example.mapped(relabelled, classes) for example in examples]
    fingerprint = take_fingerprint(training_part(examples, held_out), classes)
    plan = planner.finish(fingerprint, classes)
    if plan.points < most_points and (dense := [each.scan for each in examples if each.points > plan.points]):
        # From the files again, since a replay, which knows the count from the start, must get the same samples.
        thinner = {each.scan: each for each in load_examples(source, dense, plan.points, sampler, seed, unreadable)}
        examples = [
            thinner[each.scan].mapped(relabelled, classes) if each.scan in thinner else each for each in examples
        ]
    training = _upright(training_part(examples, held_out), plan)
    validation = _upright([each for each in examples if each.scan.plant in held_out], plan)
    plan = with_planned_scales(plan, [each.cloud for each in training])

    torch.manual_seed(seed)
    network = Network(plan, classes)
    if start:
        transfer(start, network, classes)
    run = Run(
        folder,
        plan,
        classes,
        plugins_of(plan.to_dict()),
        data={},
        trained_plants=sorted({each.scan.plant for each in training} | set(seen_plants)),
        trained_scans=sorted({each.digest for each in training} | set(seen_scans)),
        scans={each.cloud.name: each.digest for each in examples},
        simulated=source.dataset.simulated,
        leaf_instance=source.dataset.leaf_instance,
    )
    _warn_of_flaws(run, fingerprint, validation)
    return Setup(run, network, fingerprint, training, validation, unreadable)


def _upright(examples: Sequence[Example], plan: Plan) -> list[Example]:
    own = plant_ups(examples)
    return [
        each.mapped(_stood_on, np.array(AXES[each.up]) if each.up else standing_axis(own.get(each.scan.plant), plan.up))
        for each in examples
    ]


def _stood_on(cloud: Cloud, up: np.ndarray) -> Cloud:
    return replace(transformed(cloud, upright_frame(cloud.coord, up)), up="+z")


def plugins_of(settings: Mapping[str, object]) -> list[dict[str, str]]:
    used = [(kind, str(settings[name])) for name, kind in _PLUGIN_KINDS.items() if name in settings]
    used += [("losses", name) for name in str(settings["loss"]).split("+")] if "loss" in settings else []
    optional = ("heads", "none"), ("postprocessors", "none")
    return [registry.describe(*each) for each in used if each not in optional]


def _warn_of_flaws(run: Run, fingerprint: Fingerprint, validation: Sequence[Example]) -> None:
    if absent := [name for name, share in fingerprint.class_shares.items() if not share]:
        log.warning(f"no training point is {listed(absent)}, so the model cannot learn it")
    if seen := {each.scan.plant for each in validation if run.has_seen(each.scan.plant, each.digest)}:
        log.warning(f"these validation plants were also trained on, so they score too well: {listed(sorted(seen))}")
