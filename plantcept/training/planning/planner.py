"""The rules that turn a fingerprint, the hardware and the time budget into a plan."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch

from plantcept import registry
from plantcept.cloud import OrganClass
from plantcept.console import counted, listed
from plantcept.data.features import CHANNELS
from plantcept.errors import PlantceptError
from plantcept.interfaces import Backbone, Scan
from plantcept.models.plan import NO_WEIGHTS, SETTINGS, Plan
from plantcept.ops.conv.sparse import best_precision
from plantcept.training.planning.fingerprint import Fingerprint
from plantcept.training.planning.validation import validation_plants

DEFAULT_MODEL = "sprout"
DEFAULT_MINUTES = 10.0
_ORGAN_POINTS = 300  # for the median organ
_AGREEMENT = 0.7  # of the plants, for one axis to count as up for all

Choice = tuple[Any, str]  # a value and its reason; with no reason it is not worth printing

# The settings that do not depend on the data.
_FIXED: dict[str, Choice] = {
    "weights": (NO_WEIGHTS, ""),
    "model": (DEFAULT_MODEL, "the default: small enough to train on a laptop"),
    "repair": ("off", ""),  # until the calibration has tried it
    "sampler": ("fps", "an even cover, whatever the scanner's density"),
    "neighbours": (11, "about two rings of points on a surface"),
    "views": (8, "turned copies vote on each label"),
    "schedule": (Plan.schedule, ""),
    "seed": (0, "the default"),
    "epochs": (None, ""),
}


class Planner:
    """A setting is fixed, or has a rule of the same name, which runs when the value is first asked for.

    `given` holds the values that are already settled, each with its reason. Rules that need the scans
    themselves wait for `finish`.
    """

    fingerprint: Fingerprint
    classes: Sequence[OrganClass]
    barred: Collection[str] = ()  # the plants that the starting weights were trained on
    has_new_classes: bool = False  # which those weights lack

    def __init__(self, given: Mapping[str, Choice], scans: Sequence[Scan], device: torch.device) -> None:
        self.choices = dict(given)
        self.scans, self.device = scans, device

    def __getitem__(self, name: str) -> Any:
        if name not in self.choices:
            self.choices[name] = _FIXED.get(name) or getattr(self, f"_{name}")()
        return self.choices[name][0]

    def finish(self, fingerprint: Fingerprint, classes: Sequence[OrganClass]) -> Plan:
        self.fingerprint, self.classes = fingerprint, classes
        values = {name: self[name] for name in SETTINGS}
        if set(values["inputs"]) - set(CHANNELS) or not values["inputs"]:
            raise PlantceptError(f"--inputs takes one or more of {', '.join(CHANNELS)}")
        names = [each.name for each in classes]
        if unknown := set(values["class_weights"]) - set(names):
            raise PlantceptError(f"--class-weights names {listed(sorted(unknown))}; the classes are {listed(names)}")
        if not all(type(each) in (int, float) and 0 < each < math.inf for each in values["class_weights"].values()):
            raise PlantceptError("--class-weights must be positive numbers")
        return Plan(**values, reasons={name: reason for name, (_, reason) in self.choices.items() if reason})

    @property
    def backbone(self) -> type[Backbone]:
        return registry.load("backbones", self["model"])

    @property
    def most_points(self) -> int:
        """The largest sample of a scan that could be planned, known before any scan is read."""
        if "points" in self.choices:
            return self["points"]
        if self.backbone.fixed_points:
            return self.backbone.fixed_points
        if self.device.type == "cuda":
            return 16384
        return 4096 if (self["minutes"] or DEFAULT_MINUTES) < DEFAULT_MINUTES else 8192

    def _size(self) -> Choice:
        if not self.backbone.small:
            return "published", ""
        if self.device.type == "cuda":
            return "published", "a GPU can afford it"
        return "small", "the published size is too slow for a CPU"

    def _model_options(self) -> Choice:
        return {}, ""

    _head_options = _postprocessor_options = _model_options

    def _head(self) -> Choice:
        if self.fingerprint.median_organ is None:
            return "none", "the labels do not tell organs apart"
        if (given := self.choices.get("postprocessor", ("",))[0]) and not _needs_head(given):
            return "none", f"--postprocessor {given} needs none"
        names = ", ".join(each.name for each in self.classes if each.counted)
        return self.backbone.head, f"the labels tell organs apart: {names}"

    def _postprocessor(self) -> Choice:
        if self["head"] == "none":
            return "none", ""
        return registry.load("heads", self["head"]).postprocessor, "the head's own"

    def _loss(self) -> Choice:
        loss = self.backbone.loss
        return loss, "IoU keeps small classes in view" if loss == Backbone.loss else "the backbone's own"

    def _class_weights(self) -> Choice:
        shares = self.fingerprint.class_shares
        largest = max(shares.values())
        weights = {name: round(min((largest / (share or largest)) ** 0.2, 4.0), 2) for name, share in shares.items()}
        return weights, "rare classes count more; shares are " + ", ".join(f"{s:.0%}" for s in shares.values())

    def _validation_plants(self) -> Choice:
        return validation_plants(self.scans, self.barred)

    def _up(self) -> Choice:
        votes = self.fingerprint.up_votes
        if not votes:
            return "+z", "assumed, since the labels do not show it; give --up if it is wrong"
        axis, total = max(votes, key=votes.__getitem__), sum(votes.values())
        if votes[axis] < _AGREEMENT * total:
            return "varies", "plants stand on different axes, so each is set upright alone"
        if self.fingerprint.up_declared:
            return axis, "as the data says"
        return axis, f"from the labels of {votes[axis]} of {counted(total, 'plant')}"

    def _inputs(self) -> Choice:
        shares = self.fingerprint.input_shares
        common = [name for name, share in shares.items() if share >= 0.5]
        lacking = [f"{'too few have' if shares[name] else 'no'} {name}" for name in shares if name not in common]
        return ["position", "distance", "shape", *common], ", ".join(["what the scans have", *lacking])

    def _points(self) -> Choice:
        most, typical = self.most_points, self.fingerprint.points
        if self.backbone.fixed_points:
            return most, "the backbone takes no other number"
        if (enough := self._points_for_organs()) < min(most, typical / 1.2):
            return enough, f"enough for these organs, of a typical scan's {typical:,}; fewer points learn faster"
        if typical > most:
            return most, f"what time and hardware allow, of a typical scan's {typical:,}"
        return max(typical, 512), f"a typical scan has {typical:,}; denser ones are thinned to match"

    def _points_for_organs(self) -> float:
        """More time, or a GPU, can afford finer borders."""
        if self.fingerprint.median_organ is None or self.device.type == "cuda":
            return math.inf
        plenty = math.sqrt(max((self["minutes"] or DEFAULT_MINUTES) / DEFAULT_MINUTES, 1))
        return 256 * round(plenty * max(_ORGAN_POINTS / self.fingerprint.median_organ, 2048) / 256)

    def _voxel(self) -> Choice:
        spacing, unit = self.fingerprint.spacing, self.fingerprint.unit or "scan units"
        relative = spacing / self.fingerprint.radius
        return (self.backbone.voxel, f"spacings; one is about {spacing:.3g} {unit}, {relative:.1%} of a plant's radius")

    def _smallest_organ(self) -> Choice:
        if self.fingerprint.small_organ is None:
            return 0.0, ""
        share = min(round(self.fingerprint.small_organ / 2, 5), 0.005)
        return (share, f"of a scan, or {share * self['points']:.0f} points: under the small organs in the labels")

    def _batch(self) -> Choice:
        wanted = 65536 if self.device.type == "cuda" else 8192
        batch = min(max(2, round(wanted / self["points"])), 16)
        return batch, f"about {batch * self['points']:,} points a step"

    def _optimizer(self) -> Choice:
        return self.backbone.optimizer, "the backbone's own"

    def _learning_rate(self) -> Choice:
        if self["weights"] == NO_WEIGHTS:
            return self.backbone.learning_rate, "the backbone's own"
        # The fewer the scans, the sooner they would be learnt by heart at the cost of what the weights know.
        share = min(max(math.sqrt(self.fingerprint.scans) / 30, 0.2 if self.has_new_classes else 0.05), 0.3)
        return round(share * self.backbone.learning_rate, 6), f"{share:.0%} of the backbone's own, for tuning"

    def _weight_decay(self) -> Choice:
        return (Plan.weight_decay if self["optimizer"] in ("adamw", "muon") else 1e-4), ""

    def _drop_every(self) -> Choice:
        return Plan.drop_every, "the default" if self["schedule"] == "step" else ""

    def _drop_factor(self) -> Choice:
        return Plan.drop_factor, "the default" if self["schedule"] == "step" else ""

    def _precision(self) -> Choice:
        if best_precision(self.device) == torch.bfloat16:
            return "bfloat16", f"this {self.device.type} has it"
        return "float32", f"this {self.device.type} has no bfloat16"

    def _minutes(self) -> Choice:
        return (None, "") if self["epochs"] or self["steps"] else (DEFAULT_MINUTES, "the default")

    def _steps(self) -> Choice:
        if not self["epochs"]:
            return None, ""
        scans = self.fingerprint.scans
        return math.ceil(self["epochs"] * scans / self["batch"]), f"the epochs, of {counted(scans, 'scan')} each"


def _needs_head(postprocessor: str) -> bool:
    needs = () if postprocessor == "none" else registry.load("postprocessors", postprocessor).needs
    return not {"probability", "neighbour"}.issuperset(needs)
