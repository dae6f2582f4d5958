"""A view as tensors, so that the same code augments and describes it on any device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from plantcept.cloud import Cloud, OrganClass
from plantcept.data.classes import organ_numbers
from plantcept.data.view import View
from plantcept.labels.alternatives import choices
from plantcept.point import IGNORE

_PER_POINT = "coord", "neighbour", "landmark", "color", "normal", "segment", "instance", "allowed"


@dataclass(frozen=True, eq=False)
class TensorView:
    """Numbers are float64 and rows int32; labels are those of `Point`. Nothing is changed in place.

    `coord` lies in memory axis by axis, which torch's vector instructions need on a CPU.
    """

    coord: Tensor
    neighbour: Tensor
    landmark: Tensor
    color: Tensor | None
    normal: Tensor | None
    age: float | None
    up: np.ndarray | None
    segment: Tensor | None = None
    instance: Tensor | None = None
    allowed: Tensor | None = None  # only if the labels leave a choice somewhere
    counted: tuple[bool, ...] = ()

    @classmethod
    def of(cls, view: View, classes: Sequence[OrganClass] | None = None) -> TensorView:
        """On the host. With `classes` it has labels, and the user's class ids become indices of those."""
        cloud = view.cloud
        color, normal = (None if each is None else _tensor(each, np.float64) for each in (cloud.color, cloud.normal))
        links = _tensor(view.neighbour, np.int32), _tensor(view.landmark, np.int32)
        bare = cls(_tensor(cloud.coord.T, np.float64).T, *links, color, normal, cloud.age, view.up)
        if classes is None:
            return bare
        segment = np.full(len(cloud), IGNORE)
        for index, organ_class in enumerate(classes):
            segment[cloud.segment == organ_class.id] = index
        return replace(
            bare,
            segment=_tensor(segment, np.int32),
            instance=_tensor(organ_numbers(cloud), np.int32),
            allowed=_allowed(cloud, classes),
            counted=tuple(each.counted for each in classes),
        )

    def __len__(self) -> int:
        return self.coord.shape[0]

    @cached_property
    def radius(self) -> Tensor:
        """As `prepare.radius`, but left on the device."""
        size = torch.linalg.vector_norm(self.coord - self.coord.mean(dim=0)) * len(self) ** -0.5
        return size.masked_fill(size < 1e-9, 1)

    @cached_property
    def xyz(self) -> Tensor:
        return self.coord / self.radius

    def beside(self, values: np.ndarray) -> Tensor:
        """Copies an array to this view's device, without waiting for the copy."""
        tensor = torch.from_numpy(values)
        return tensor if self.coord.is_cpu else tensor.to(self.coord.device, non_blocking=True)

    def to(self, device: torch.device) -> TensorView:
        return (
            self if device == self.coord.device else self._changed(lambda values: values.to(device, non_blocking=True))
        )

    def repeated_to(self, count: int) -> TensorView:
        """At least `count` points. The first rows stay what they were."""
        if len(self) >= count:
            return self
        rows = torch.arange(count, device=self.coord.device) % len(self)
        return self._changed(lambda values: values[rows])

    def _changed(self, change: Callable[[Tensor], Tensor]) -> TensorView:
        tensors: dict = {name: change(values) for name in _PER_POINT if (values := getattr(self, name)) is not None}
        return replace(self, **tensors)


def _allowed(cloud: Cloud, classes: Sequence[OrganClass]) -> Tensor | None:
    allowed = np.zeros((len(cloud), len(classes)), bool)
    for each in cloud.classes:
        for own in choices(each.name, classes):
            allowed[cloud.segment == each.id, classes.index(own)] = True
    return torch.from_numpy(allowed) if allowed.any() else None


def _tensor(values: np.ndarray, dtype: type) -> Tensor:
    return torch.from_numpy(np.require(values, dtype, ["C", "W"]))
