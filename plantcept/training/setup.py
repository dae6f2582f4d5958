"""Gets a run ready: reads the scans, plans, and builds the network. Nothing is written here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.console import counted, listed, log
from plantcept.conventions import AXES
from plantcept.data.classes import relabelled, united
from plantcept.data.examples import Example, load_examples
from plantcept.data.frames import nearest_axis, upright_frame
from plantcept.data.prepare import transformed
from plantcept.data.source import Source
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.models.network import Network
from plantcept.planning.fingerprint import Fingerprint, plant_ups, take_fingerprint
from plantcept.planning.plan import Plan
from plantcept.planning.planner import Choice, Planner
from plantcept.runs import Run
from plantcept.training.transfer import inherited_settings, transfer

_PLUGIN_KINDS = {
    "model": "backbones",
    "head": "heads",
    "postprocessor": "postprocessors",
    "sampler": "samplers",
}


@dataclass(frozen=True)
class Setup:
    run: Run
    network: Network
    fingerprint: Fingerprint
    training: Sequence[Example]  # upright, like `validation`
    validation: Sequence[Example]


def set_up(folder: Path, source: Source, given: Mapping[str, Choice], start: Run | None, device: torch.device) -> Setup:
    scans = _usable_scans(source)
    planner = Planner(
        (inherited_settings(start) if start else {}) | dict(given),
        scans,
        start.trained_plants if start else (),
        device,
    )
    _plugins({name: value for name, (value, _) in given.items()})  # a misspelt name should not wait for the data
    held_out = set(planner["validation_plants"])
    _check_validation(held_out, scans)
    _show_grouping(source, scans, held_out)

    sampler, seed = registry.load("samplers", planner["sampler"])(), planner["seed"]
    most_points = planner.most_points
    examples = load_examples(source, scans, most_points, sampler, seed)
    classes = united(each for example in examples for each in example.cloud.classes)
    examples = [example.mapped(relabelled, classes) for example in examples]
    fingerprint = take_fingerprint(_training_part(examples, held_out), classes)
    plan = planner.finish(fingerprint, classes)
    if plan.points < most_points and (dense := [each.scan for each in examples if each.points > plan.points]):
        # From the files again, since a replay, which knows the count from the start, must get the same samples.
        thinner = {each.scan: each for each in load_examples(source, dense, plan.points, sampler, seed)}
        examples = [
            thinner[each.scan].mapped(relabelled, classes) if each.scan in thinner else each for each in examples
        ]
    training, validation = (
        _training_part(examples, held_out),
        [each for each in examples if each.scan.plant in held_out],
    )

    torch.manual_seed(seed)
    network = Network(plan, classes)
    if start:
        transfer(start, network, classes)
    run = Run(
        folder,
        plan,
        classes,
        _plugins(plan.to_dict()),
        data={},
        trained_plants=sorted({each.scan.plant for each in training} | {*(start.trained_plants if start else ())}),
        trained_scans=sorted({each.digest for each in training} | {*(start.trained_scans if start else ())}),
        scans={each.cloud.name: each.digest for each in examples},
        simulated=source.dataset.simulated,
        leaf_instance=source.dataset.leaf_instance,
    )
    _warn_of_flaws(run, fingerprint, validation)
    return Setup(run, network, fingerprint, _upright(training, plan), _upright(validation, plan))


def _usable_scans(source: Source) -> list[Scan]:
    scans = [scan for scan in source.scans if scan.split != "test"]
    if not scans:
        raise PlantceptError(f"{source.name} holds only test scans, which are never trained on")
    if shared := {scan.plant for scan in scans} & {scan.plant for scan in source.scans if scan.split == "test"}:
        log.warning(f"the data's own split has these plants in both train and test: {listed(sorted(shared))}")
    return scans


def _check_validation(held_out: set[str], scans: Sequence[Scan]) -> None:
    plants = {scan.plant for scan in scans}
    if unknown := held_out - plants:
        raise PlantceptError(
            f"the validation plants {listed(sorted(unknown))} are not in this data, which has "
            f"{listed(sorted(plants))}; name others with --validation-plants"
        )
    if held_out == plants:
        raise PlantceptError("every plant is a validation plant; name fewer with --validation-plants")


def _training_part(examples: Sequence[Example], held_out: set[str]) -> list[Example]:
    if training := [each for each in examples if each.scan.plant not in held_out]:
        return training
    raise PlantceptError("only validation plants have labels; name others with --validation-plants")


def _upright(examples: Sequence[Example], plan: Plan) -> list[Example]:
    own = plant_ups(examples) if plan.up == "varies" else {}
    stood = []
    for example in examples:
        axis = example.up or plan.up
        if axis == "varies":
            axis = nearest_axis(own.get(example.cloud.plant, np.array(AXES["+z"])))
        stood.append(example.mapped(_stood_on, axis))
    return stood


def _stood_on(cloud: Cloud, axis: str) -> Cloud:
    return replace(transformed(cloud, upright_frame(cloud.coord, np.array(AXES[axis]))), up="+z")


def _plugins(settings: Mapping[str, object]) -> list[dict[str, str]]:
    used = [(kind, str(settings[name])) for name, kind in _PLUGIN_KINDS.items() if name in settings]
    used += [("losses", name) for name in str(settings["loss"]).split("+")] if "loss" in settings else []
    optional = ("heads", "none"), ("postprocessors", "none")
    return [registry.describe(*each) for each in used if each not in optional]


def _show_grouping(source: Source, scans: Sequence[Scan], held_out: set[str]) -> None:
    sizes = Counter(scan.plant for scan in scans)
    tests = len(source.scans) - len(scans)
    log.info(
        f"{source.name}: {counted(len(scans), 'scan')} of "
        f"{counted(len(sizes), 'simulated plant' if source.dataset.simulated else 'plant')}"
        + (f"; {counted(tests, 'test scan')} left alone" if tests else "")
    )
    if len(sizes) == len(scans):
        log.info("  each scan is a plant of its own")
        return
    for plant, size in list(sizes.items())[:40]:
        dates = sorted(scan.date for scan in scans if scan.plant == plant and scan.date)
        span = f", {dates[0]} to {dates[-1]}" if dates else ""
        log.info(f"  {plant:<28} {counted(size, 'scan')}{span}{'  (validation)' * (plant in held_out)}")
    if len(sizes) > 40:
        log.info(f"  and {len(sizes) - 40} more")


def _warn_of_flaws(run: Run, fingerprint: Fingerprint, validation: Sequence[Example]) -> None:
    if absent := [name for name, share in fingerprint.class_shares.items() if not share]:
        log.warning(f"no training point is {listed(absent)}, so the model cannot learn it")
    if seen := {each.scan.plant for each in validation if run.has_seen(each.scan.plant, each.digest)}:
        log.warning(f"these validation plants were also trained on, so they score too well: {listed(sorted(seen))}")
