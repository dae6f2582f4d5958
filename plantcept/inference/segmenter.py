"""Labels every row of a scan with a trained network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from plantcept import registry
from plantcept.cleaning.cleaner import Cleaning, find_plant
from plantcept.cleaning.parts import Part
from plantcept.cloud import Cloud, OrganClass
from plantcept.console import log
from plantcept.conventions import CONFIDENCE, REMOVED
from plantcept.data.classes import relabelled, united
from plantcept.data.frames import upright_frame
from plantcept.data.prepare import thin
from plantcept.data.sampling.farthest import FarthestPoints
from plantcept.data.view import View
from plantcept.errors import PlantceptError
from plantcept.inference.confidence import NO_PLANT, TOO_SPARSE, confidence_doubt, point_confidence, scan_doubt
from plantcept.inference.organs import can_repair, is_stalk, post_processed, with_repaired_leaves
from plantcept.inference.spread import SampleLabels
from plantcept.inference.surroundings import class_of_parts, shown_to_model
from plantcept.inference.up_estimator import UpEstimator
from plantcept.inference.voting import predict
from plantcept.io.class_fields import class_field, classes_in
from plantcept.io.table import free_name
from plantcept.labels.alternatives import definite
from plantcept.metrics import Scorer
from plantcept.models.network import Network
from plantcept.models.plan import Plan
from plantcept.models.runs import WEIGHTS, Run
from plantcept.ops.conv.sparse import best_precision
from plantcept.ops.runtime.devices import choose_device
from plantcept.pointcept.prediction import ImportedModel
from plantcept.up import decide_up, snapped

if TYPE_CHECKING:
    from plantcept.report import WorstScans


@dataclass(frozen=True)
class Segmentation:
    cloud: Cloud  # the input with predicted `segment` and `instance`, and fields of probabilities and confidence
    scores: np.ndarray  # the confidence in each organ, by its id
    up: np.ndarray  # as given, or else as estimated: an axis, if one is near
    cleaning: Cleaning
    confidence: float  # the mean over the plant
    doubt: str  # why the labels should not be trusted, if there is a reason

    @property
    def is_meaningless(self) -> bool:
        return self.doubt in (TOO_SPARSE, NO_PLANT)


@dataclass(frozen=True)
class Prediction:
    """What the network made of a scan, before any organ is formed."""

    cleaning: Cleaning  # only the plant's rows get the network's labels
    sample: np.ndarray  # the points that the network saw, in the scan's frame
    view: View  # the same, upright
    up: np.ndarray
    outputs: dict[str, np.ndarray]


class Segmenter:
    """A trained model. `Segmenter.load("run")(cloud).cloud` is the labelled scan. By default it is `anyplant`."""

    def __init__(self, network: Network, plan: Plan, classes: Sequence[OrganClass]) -> None:
        self.network, self.plan, self.classes = network, plan, tuple(classes)
        sampler = registry.load("samplers", plan.sampler)
        self._sampler = FarthestPoints() if sampler.uses_labels else sampler()
        self._imported: ImportedModel | None = None
        self._class_ids = np.array([each.id for each in classes])
        self._is_counted = np.array([each.counted for each in classes])
        self._is_stem = is_stalk(classes)

    @classmethod
    def load(cls, weights: str | Path | Run | None = None, device: str | None = None) -> Segmenter:
        run, chosen = Run.open(weights), choose_device(device)
        run.require_plugins()
        if not run.finished:
            log.warning(f"{run.folder} has not finished training; `plantcept train --resume {run.folder}` goes on")
        precision = str(best_precision(chosen)).removeprefix("torch.") if run.plan.precision != "float32" else "float32"
        plan = replace(run.plan, precision=precision)
        network = Network(plan, run.classes)
        try:
            network.load_state_dict(run.read_tensors())
        except RuntimeError as error:
            versions = ", ".join(sorted({f"{each['package']} {each['version']}" for each in run.plugins}))
            raise PlantceptError(
                f"{run.folder / WEIGHTS} does not fit its plan; it was made with {versions}"
            ) from error
        segmenter = cls(network.to(chosen).eval(), plan, run.classes)
        segmenter._imported = ImportedModel(segmenter.network, run) if run.imported else None
        return segmenter

    def __call__(self, cloud: Cloud, *, clean: bool = True) -> Segmentation:
        found = self.label(cloud, self.predict(cloud, clean=clean))
        if found.doubt:
            log.warning(f"{cloud.name}: {found.doubt}, so its labels may be poor")
        return found

    def predict(self, cloud: Cloud, *, clean: bool = False) -> Prediction:
        """Without `clean`, the network sees the scan as training does. No label reaches the sampler."""
        cleaning = find_plant(cloud, clean)
        shown = shown_to_model(cleaning, self.classes)
        if imported := self._imported:
            up = decide_up(cloud, cleaning.up, lambda: imported.default_up(cloud))
            sample, probability = imported.predict(shown, up)
            no_links = np.empty((len(sample), 0), np.int32)
            return Prediction(
                cleaning, sample.coord, View(sample, no_links, no_links), up, {"probability": probability}
            )
        sample = thin(shown, self.plan.points, self._sampler, np.random.default_rng(0))
        up = decide_up(cloud, cleaning.up, lambda: UpEstimator(self.network, self.plan, self.classes)(sample))
        view = View.of(sample, self.plan.neighbours)
        view = view.turned(upright_frame(view.cloud.coord, up))
        predictions = predict(self.network, self.plan, view)
        if not np.isfinite(predictions["probability"]).all():
            raise PlantceptError(f"{cloud.name}: the network's output is not finite; the weights may be damaged")
        return Prediction(cleaning, sample.coord, view, up, predictions)

    def label(self, cloud: Cloud, predicted: Prediction) -> Segmentation:
        """Form the organs, and carry the labels to every row. One prediction serves any post-processor."""
        sample, outputs = predicted.view.cloud, predicted.outputs
        organs = post_processed(sample, outputs, self.plan, self.classes)
        is_stem = self._is_stem[organs.probability.argmax(axis=1)] if self._is_stem.any() else None
        doubt, unrepaired = scan_doubt(self.plan, sample.coord, organs.of, is_stem), len(organs.scores)
        if self.plan.repair == "on" and can_repair(self.plan, self.classes) and not doubt:
            organs = with_repaired_leaves(organs, sample, outputs, self.plan, self.classes)
        organ, probability = organs.of, organs.probability
        sureness = point_confidence(outputs, probability.argmax(axis=1), organ)
        labels = SampleLabels(predicted.sample, probability, sureness, organ, organs.classes, self._is_counted)
        cleaning = predicted.cleaning
        index, instance, beliefs, confidence = labels.spread(cloud.coord, np.flatnonzero(cleaning.part == Part.PLANT))
        for kind, class_id in enumerate(class_of_parts(self.classes)):
            for own in np.flatnonzero(self._class_ids == class_id):
                rows = cleaning.part == kind
                index[rows], beliefs[own, rows], confidence[rows] = own, 1, 1
        labelled = replace(
            cloud,
            segment=np.append(self._class_ids, REMOVED)[index],
            instance=None if self.plan.postprocessor == "none" else instance,
            classes=self.classes,
            fields=carried_fields(cloud)
            | dict(zip(map(class_field, self.classes), beliefs, strict=True))
            | {CONFIDENCE: confidence},
        )
        up, mean = snapped(predicted.up) if cleaning.up is None else predicted.up, float(sureness.mean())
        doubt = doubt or confidence_doubt(mean, len(organs.scores) or unrepaired)
        return Segmentation(labelled, organs.scores, up, cleaning, mean, doubt)

    def score(self, truth: Cloud, scorer: Scorer, worst: WorstScans | None = None, *, clean: bool = False) -> None:
        """Segment a labelled scan, and add it to the scorer's counts, and to the worst scans if it is one."""
        if unknown := definite(united([*scorer.classes, *truth.classes]))[len(scorer.classes) :]:
            raise PlantceptError(
                f"{truth.name} has the class {unknown[0].name}, which the model lacks; say with --labels which of "
                f"its ids are {', '.join(each.name for each in self.classes)}"
            )
        found = self.label(truth, self.predict(truth, clean=clean))
        segment = np.asarray(found.cloud.segment)
        segment = np.where(segment == REMOVED, class_of_parts(scorer.classes)[found.cleaning.part], segment)
        predicted = replace(found.cloud, segment=segment, classes=scorer.classes)
        own = scorer.add(relabelled(truth, scorer.classes), predicted, found.scores)
        if worst is not None and own.miou is not None:
            worst.add(truth, predicted, found.up, own.miou if own.mcov is None else (own.miou + own.mcov) / 2)


def carried_fields(cloud: Cloud) -> dict[str, np.ndarray]:
    """A scan's fields, with any labels that exist only as `segment` and `instance`."""
    fields = dict(cloud.fields)  # labels read from a file are among them
    if CONFIDENCE in fields and not classes_in(fields):  # the scanner's own
        fields[free_name(CONFIDENCE, fields)] = fields[CONFIDENCE]
    own = {"input_segment": cloud.segment, "input_instance": cloud.instance}
    return fields or {name: values for name, values in own.items() if values is not None}
