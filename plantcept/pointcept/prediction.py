"""Runs a network that Pointcept trained."""

from __future__ import annotations

import msgspec
import numpy as np
import torch

from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.errors import PlantceptError
from plantcept.models.network import Network
from plantcept.models.runs import RECORD, Run
from plantcept.pointcept.grid import MetricGrid


class ImportedModel:
    """It shows the network what Pointcept's validation would: one view, at true size."""

    def __init__(self, network: Network, run: Run) -> None:
        if refusal := run.imported.get("refusal"):
            raise PlantceptError(f"{run.folder} serves only for `plantcept train --weights`, since {refusal}")
        try:
            self._grid = msgspec.convert(run.imported.get("grid"), MetricGrid)
        except msgspec.ValidationError as error:
            raise PlantceptError(f"{run.folder / RECORD} is damaged: {error}") from None
        self._network, self._inputs = network, run.plan.inputs

    def default_up(self, cloud: Cloud) -> np.ndarray:
        if self._grid.upright:
            raise PlantceptError(f"{cloud.name}: an imported model cannot tell which way is up, so give --up")
        return np.array(AXES["+z"])

    def predict(self, cloud: Cloud, up: np.ndarray) -> tuple[Cloud, np.ndarray]:
        """The points that the network saw, and the probabilities of their classes."""
        rows, point = self._grid.prepare(cloud, up, self._inputs)
        with torch.no_grad():
            logits = self._network(point.to(self._network.classifier.weight.device))["logits"]
        return cloud[rows], logits.softmax(dim=1).cpu().numpy()
