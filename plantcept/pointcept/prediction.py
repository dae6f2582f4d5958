"""Labels scans with a network that Pointcept trained."""

from __future__ import annotations

import numpy as np
import torch

from plantcept.cleaning.cleaner import find_plant
from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.data.view import View
from plantcept.errors import PlantceptError
from plantcept.inference.segmenter import Prediction, Segmenter
from plantcept.inference.surroundings import shown_to_model
from plantcept.models.network import Network
from plantcept.models.runs import Run
from plantcept.pointcept.grid import MetricGrid


class ImportedSegmenter(Segmenter):
    """It shows the network what Pointcept's validation would: one view, at true size."""

    def __init__(self, network: Network, run: Run) -> None:
        if refusal := run.imported.get("refusal"):
            raise PlantceptError(f"{run.folder} serves only for `plantcept train --weights`, since {refusal}")
        super().__init__(network, run.plan, run.classes)
        self._grid = MetricGrid(**run.imported["grid"])

    def predict(self, cloud: Cloud, *, clean: bool = False) -> Prediction:
        cleaning = find_plant(cloud, clean)
        up = np.array(AXES[cloud.up]) if cloud.up else cleaning.up
        if up is None:
            if self._grid.upright:
                raise PlantceptError(f"{cloud.name}: an imported model cannot tell which way is up, so give --up")
            up = np.array(AXES["+z"])
        shown = shown_to_model(cleaning, self.classes)
        rows, point = self._grid.prepare(shown, up, self.plan.inputs)
        with torch.no_grad():
            logits = self.network(point.to(self.network.classifier.weight.device))["logits"]
        sample, no_links = shown[rows], np.empty((len(rows), 0), np.int32)
        outputs = {"probability": logits.softmax(dim=1).cpu().numpy()}
        return Prediction(cleaning, sample.coord, View(sample, no_links, no_links), up, outputs)
