"""A batch of clouds as a network sees it."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import torch
from addict import Dict

IGNORE = -1
_LABELS = "segment", "instance", "counted", "allowed", "up"


class Point(Dict):
    """Tensors for several clouds, concatenated without padding, under Pointcept's keys.

    Each plant is centred, and as a rule has +z up. Lengths are in point spacings: a point's
    nearest neighbour is about 1 away, whatever the scan's unit and density.

    coord       N x 3 float32
    grid_coord  N x 3 int64, the voxel of each point, from 0 in each cloud. Points may share a voxel.
    feat        N x C float32, the network's input
    offset      B int64, where each cloud ends
    batch       N int64, the cloud of each point; derived from `offset` on first use
    grid_size   a float, the edge of a voxel
    neighbour   N x K int64, the rows of each point's nearest others, nearest first. A cloud of K points
                or fewer is padded with the point's own row.
    landmark    N x L int64, the rows of other points of its cloud, from near to anywhere

    If the plan's inputs have them, with zeros for a scan that does not:

    color       N x 3 float32, from 0 to 1
    normal      N x 3 float32, of unit length and either sign

    In training only, and never shown to a backbone:

    segment     N int64, the class from 0, or IGNORE (-1)
    instance    N int64, the organ within its cloud, from 0, or -1
    counted     K bool, the classes whose organs are told apart
    allowed     N x K bool, the classes that a point may have if its label is a choice; its `segment` is then IGNORE.
                Only a batch with such points has it.
    up          B x 3 float32, the true up direction of each cloud
    """

    def __missing__(self, key: str) -> torch.Tensor:
        # addict would answer a misspelt key with an empty mapping.
        if key != "batch" or "offset" not in self:
            raise KeyError(key)
        sizes = torch.diff(self["offset"], prepend=self["offset"].new_zeros(1))
        self[key] = torch.repeat_interleave(sizes)
        return self[key]

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"this Point has no {key!r}; it has {', '.join(self)}") from None

    @classmethod
    def of(cls, coord: torch.Tensor, batch: torch.Tensor, **more: Any) -> Point:
        """A level of a network, from its points and their clouds, which are in order."""
        return cls(coord=coord, batch=batch, offset=torch.bincount(batch).cumsum(0), **more)

    def subset(self, rows: torch.Tensor) -> Point:
        """The level made of some rows, which it keeps as `rows`. They go cloud by cloud, and leave out no cloud."""
        return Point.of(self.coord[rows], self.batch[rows], rows=rows)

    def with_feat(self, feat: torch.Tensor) -> Point:
        return Point(self, feat=feat)

    def spans(self) -> list[slice]:
        """The rows of each cloud."""
        return [slice(*ends) for ends in pairwise([0, *self.offset.tolist()])]

    def sizes(self) -> list[int]:
        return [span.stop - span.start for span in self.spans()]

    def to(self, device: torch.device | str) -> Point:
        return Point({key: value.to(device) if torch.is_tensor(value) else value for key, value in self.items()})

    def without_labels(self) -> Point:
        return Point({key: value for key, value in self.items() if key not in _LABELS})
