"""Gets a run ready: reads the scans, plans, and builds the network. Nothing is written here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import torch

from plantcept import registry
from plantcept.cloud import OrganClass
from plantcept.console import listed, log
from plantcept.data.classes import relabelled, united
from plantcept.errors import PlantceptError
from plantcept.experiment.source import Source
from plantcept.failures import Failures
from plantcept.labels.alternatives import definite
from plantcept.models.network import Network
from plantcept.models.runs import CHECKPOINT, Run
from plantcept.training.examples import Example, load_examples
from plantcept.training.options import TrainOptions
from plantcept.training.orientation import upright, with_estimated_axes
from plantcept.training.planning.clustering import with_planned_scales
from plantcept.training.planning.fingerprint import Fingerprint, take_fingerprint
from plantcept.training.planning.planner import Planner
from plantcept.training.split import check_validation, show_split, training_part, usable_scans
from plantcept.training.transfer import barred_by, default_start, inherited_settings, known_rows, open_start, transfer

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


def set_up(
    options: TrainOptions, source: Source, device: torch.device, earlier: Run | None = None, devices: int = 1
) -> Setup:
    """`earlier` is this same run, if it is being resumed."""
    given = {**options.given, "weights": options.given.get("weights") or default_start(options.given)}
    # A checkpoint holds the weights; before the first, they are still the starting ones.
    has_checkpoint = earlier is not None and (options.folder / CHECKPOINT).exists()
    start = None if has_checkpoint else open_start(given["weights"][0], options.folder)
    scans = usable_scans(source)
    planner = Planner((inherited_settings(start) if start else {}) | given, scans, device)
    plugins_of({name: value for name, (value, _) in given.items()})  # a misspelt name should not wait for the data
    if "validation_plants" in given:
        check_validation(set(planner["validation_plants"]), scans)

    sampler, seed = registry.load("samplers", planner["sampler"])(), planner["seed"]
    most_points = planner.most_points
    unreadable = Failures(len(scans))
    examples = load_examples(source, scans, most_points, sampler, seed, unreadable)
    for message in unreadable.messages:
        log.warning(f"left out: {message}")
    barred_plants, barred_scans = (
        (set(earlier.barred_plants), set(earlier.barred_scans)) if earlier else barred_by(start)
    )
    planner.barred = barred = {
        each.scan.plant for each in examples if each.scan.plant in barred_plants or each.digest in barred_scans
    }
    held_out = set(planner["validation_plants"])
    check_validation(held_out, scans)
    show_split(source, scans, held_out)
    classes = definite(united(each for example in examples for each in example.cloud.classes))
    examples = with_estimated_axes([example.mapped(relabelled, classes) for example in examples])
    fingerprint = take_fingerprint(training_part(examples, held_out), classes)
    _share_batch(planner, fingerprint, classes, devices)
    planner.has_new_classes = start is not None and None in known_rows(start, classes)
    plan = planner.finish(fingerprint, classes)
    if plan.points < most_points and (dense := [each.scan for each in examples if each.points > plan.points]):
        # From the files again, since a replay, which knows the count from the start, must get the same samples.
        thinner = {each.scan: each for each in load_examples(source, dense, plan.points, sampler, seed, unreadable)}
        examples = [
            replace(thinner[each.scan].mapped(relabelled, classes), up=each.up) if each.scan in thinner else each
            for each in examples
        ]
    training = upright(training_part(examples, held_out), plan)
    validation = upright([each for each in examples if each.scan.plant in held_out - barred], plan)
    plan = with_planned_scales(plan, [each.cloud for each in training])

    torch.manual_seed(seed)
    network = Network(plan, classes)
    if start:
        transfer(start, network, plan.inputs, classes)
    run = Run(
        options.folder,
        replace(plan, pace=options.pace),
        classes,
        plugins_of(plan.to_dict()),
        data={"source": source.names, "data": list(options.data), **asdict(options.scans)},
        trained_plants=sorted({each.scan.plant for each in training}),
        trained_scans=sorted({each.digest for each in training}),
        barred_plants=sorted(barred_plants),
        barred_scans=sorted(barred_scans),
        scans={each.cloud.name: each.digest for each in examples},
        simulated=source.dataset.simulated,
        leaf_instance=source.dataset.leaf_instance,
    )
    if earlier:
        _check_same_data(run, earlier)
    _warn_of_flaws(run, fingerprint, validation)
    if unscored := sorted(held_out & barred):
        log.warning(f"the starting weights know these validation plants, so they are not scored: {listed(unscored)}")
    return Setup(run, network, fingerprint, training, validation, unreadable)


def plugins_of(settings: Mapping[str, object]) -> list[dict[str, str]]:
    used = [(kind, str(settings[name])) for name, kind in _PLUGIN_KINDS.items() if name in settings]
    used += [("losses", name) for name in str(settings["loss"]).split("+")] if "loss" in settings else []
    optional = ("heads", "none"), ("postprocessors", "none")
    return [registry.describe(*each) for each in used if each not in optional]


def _share_batch(planner: Planner, fingerprint: Fingerprint, classes: Sequence[OrganClass], devices: int) -> None:
    """The batch is that of all devices together, so that epochs and a resumed run mean the same on any number."""
    if devices > 1 and "batch" not in planner.choices:
        planner.fingerprint, planner.classes = fingerprint, classes
        planner.choices["batch"] = planner["batch"] * devices, f"{planner['batch']} for each of {devices} devices"
    elif devices > 1 and planner["batch"] < devices:
        raise PlantceptError(f"a --batch of {planner['batch']} cannot be shared between {devices} devices")


def _check_same_data(run: Run, earlier: Run) -> None:
    changed = sorted({name for name, _ in run.scans.items() ^ earlier.scans.items()})
    if changed or run.classes != earlier.classes:
        raise PlantceptError(
            f"{earlier.folder} cannot go on, since its data has changed: {listed(changed) or 'the classes'}. "
            f"To train on the new data from its weights, give --weights {earlier.folder} and a new --out"
        )


def _warn_of_flaws(run: Run, fingerprint: Fingerprint, validation: Sequence[Example]) -> None:
    if absent := [name for name, share in fingerprint.class_shares.items() if not share]:
        log.warning(f"no training point is {listed(absent)}, so the model cannot learn it")
    if seen := {each.scan.plant for each in validation if run.has_seen(each.scan.plant, each.digest)}:
        log.warning(f"these validation plants were also trained on, so they score too well: {listed(sorted(seen))}")
