"""Everything a plugin can be.

Subclass one of these and name it in your package's entry points, under the group in its docstring. Name also the
`VERSION` that the package was built for. `plantcept new` writes both:

    [project.entry-points."plantcept.backbones"]
    mine = "plantcept_mine:MineBackbone"

    [project.entry-points."plantcept.interface"]
    1 = "plantcept_mine"

Backbones, heads and post-processors see lengths in point spacings, so a radius of 4 suits any scan in any
unit. This module does not import torch: a backbone or head also subclasses `torch.nn.Module`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    import numpy as np
    from torch import Tensor

    from plantcept.cloud import Cloud, OrganClass
    from plantcept.point import Point

VERSION = 1  # rises whenever a plugin that was right would no longer work


@dataclass(frozen=True)
class Scan:
    """An entry in a dataset's list. Scans of one plant are never split between training and scoring."""

    name: str
    plant: str
    date: str | None = None
    split: Literal["train", "val", "test"] | None = None  # None: the dataset has no split of its own
    path: Path | None = None
    sown: str | None = None  # spelt like `date`; the plant's age counts from it
    is_corrected: bool = False  # its file holds the user's corrections, and no model replaces them


@dataclass(frozen=True)
class Download:
    """A file of a dataset that can be fetched without a browser. Archives are unpacked."""

    url: str
    filename: str
    sha256: str | None = None
    sha256_confirmed: bool = True  # False: it is hearsay, so a mismatch is only a warning


class Dataset(ABC):
    """`plantcept.datasets`: labelled scans. `root` is the folder that holds them."""

    classes: tuple[OrganClass, ...] = ()
    leaf_instance: Literal["leaf", "leaflet", "mixed"] = "leaf"  # what one instance of a compound leaf's class is
    unit: str | None = None
    up: str | None = None
    licence: str = "not stated"
    citation: str = ""
    caveat: str = ""  # shown as a warning whenever the dataset is used
    simulated: bool = False
    downloads: tuple[Download, ...] = ()
    how_to_get: str = ""  # what to fetch by hand, and from where, if there are no `downloads`
    takes_labels: bool = False  # the user may say what its ids mean; it is built as `cls(root, labels)`

    def __init__(self, root: Path) -> None:
        self.root = root

    @abstractmethod
    def scans(self) -> Sequence[Scan]:
        """List the labelled scans, or raise `DatasetNotFoundError` saying how to get them."""

    @abstractmethod
    def read(self, scan: Scan) -> Cloud:
        """Read one scan, with `segment` holding ids from `classes`."""


@dataclass(frozen=True)
class Crop:
    """`plantcept.crops`: the datasets that a bare `plantcept train` uses. Register an instance."""

    dataset: str
    simulated: str | None = None  # used while `dataset` is not on disk


class Sampler(ABC):
    """`plantcept.samplers`: which points of a dense scan the network sees."""

    uses_labels: bool = False  # such a sampler serves training only; scans are segmented with `fps`

    @abstractmethod
    def __call__(self, cloud: Cloud, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return about `count` distinct rows of a cloud that has more. `rng` is the only randomness."""


@dataclass(frozen=True)
class Features:
    """What a backbone makes of a batch."""

    feat: Tensor  # one row per point
    levels: Sequence[Point] = ()  # fine to coarse, each with `coord`, `feat` and `offset`
    losses: Mapping[str, Tensor] = field(default_factory=dict)  # added to the training loss
    organ_feat: Tensor | None = None  # shaped like `feat`, from a branch for instances; the head gets it as `feat`


class Backbone(ABC):
    """`plantcept.backbones`: built as `cls(in_channels, **model_options)`. The defaults are its full size."""

    out_channels: int
    level_channels: Sequence[int] = ()  # the widths of `Features.levels`, if it gives them
    small: ClassVar[Mapping[str, Any]] = {}  # the options of a size that suits a CPU, if the full one does not
    min_points: int = 1  # smaller clouds are filled up by repeating points
    fixed_points: int | None = None  # every cloud is brought to exactly this count
    voxel: float = 2.0  # the edge of the voxels of `Point.grid_coord` that suits it
    optimizer: Literal["adamw", "muon"] = "muon"
    learning_rate: float = 8e-3
    input_weight: str = ""  # the matrix whose first columns take `Point.feat`; it lets trained weights take new inputs
    head: str = "affinity"
    loss: str = "cross-entropy+soft-iou"

    @abstractmethod
    def forward(self, point: Point) -> Tensor | Features:
        """One row of `out_channels` for each point, alone or with more in `Features`."""


class Head(ABC):
    """`plantcept.heads`: predicts what tells organs apart. Built as `cls(backbone, **head_options)`."""

    provides: tuple[str, ...]  # the keys that `forward` returns
    postprocessor: str  # the one to use unless the user names another
    needs_levels: bool = False
    averaged: tuple[str, ...] = ()  # those to average over turned copies of a scan; the rest are the first copy's
    joined: tuple[str, ...] = ()  # or else to set side by side along the last axis, for the post-processor to reconcile

    @abstractmethod
    def forward(self, features: Features, point: Point) -> dict[str, Tensor]:
        """The predictions for a batch without labels. Each has a row for each point, or for each cloud."""

    @abstractmethod
    def loss(self, features: Features, point: Point) -> Tensor:
        """A scalar, from `point.segment` and `point.instance`. Training calls this instead of `forward`."""


class Loss(ABC):
    """`plantcept.losses`: scores the class logits. `weight` is the plan's weight for each class."""

    def __init__(self, weight: Tensor) -> None:
        self.weight = weight

    @abstractmethod
    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        """N x K logits and N classes to a scalar. N > 0, and ignored points are already left out."""


@dataclass(frozen=True)
class Instances:
    """The organs found in a cloud."""

    ids: np.ndarray  # for each point, an index into `scores`, or -1
    scores: np.ndarray  # for each organ, a confidence in 0-1


class Postprocessor(ABC):
    """`plantcept.postprocessors`: groups points into organs. Built as `cls(min_points, **options)`."""

    needs: tuple[str, ...] = ()  # predictions that the head must provide
    trials: Sequence[Mapping[str, Any]] = ()  # options to try once trained; the first stay unless clearly beaten

    def __init__(self, min_points: int = 1) -> None:
        self.min_points = min_points  # the planned size of the smallest organ

    @classmethod
    def plan(cls, clouds: Iterable[Cloud], min_points: int) -> dict[str, Any]:
        """The options that suit a few labelled training plants, which are as `__call__` would get them."""
        return {}

    @abstractmethod
    def __call__(self, cloud: Cloud, predictions: Mapping[str, np.ndarray]) -> Instances:
        """Group the points of `cloud`'s counted classes.

        `cloud.segment` is the predicted class. `predictions` always has `probability` (N x classes) and
        `neighbour` (as in `Point`). An organ takes the most likely counted class of its points.
        """


MarkKind = Literal["length", "width", "angle", "diameter", "height", "outline"]


@dataclass(frozen=True)
class Reading:
    """A trait's value with a caution, or with the line that it was measured along."""

    value: float
    flag: str = ""
    kind: MarkKind = "length"
    line: np.ndarray | None = None  # M x 3, in the frame of `Organ.points`; a row of NaN breaks it


class Trait(ABC):
    """`plantcept.traits`: one measurement, taken of every organ of one kind."""

    organ: str  # plant, stem, branch, petiole, leaf, leaflet, fruit, flower, or the name of any other class
    also: tuple[str, ...] = ()  # further kinds of organ that it is taken of, where the plant has them
    unit: Literal["mm", "mm2", "mm3", "deg", "count", "ratio", "mm2/mm3"]
    trait_id: str = ""  # in the Plant Trait Ontology
    needs_up: bool = False  # its values are flagged when the up axis had to be estimated
    crop: str | None = None  # measured only for this crop

    @abstractmethod
    def __call__(self, organ: Any) -> float | Reading | None:
        """Measure `organ.points`, or raise `PlantceptError` with the reason that it cannot be done.

        `organ` is a `plantcept.traits.Organ`. Its points are in mm, with +z up. `organ.fit(function)` is computed
        once, for all the traits that ask. Return None for an organ that has no such trait; it then gets no row.
        """


@dataclass(frozen=True)
class Weights:
    """`plantcept.weights`: a run folder shipped in a package, for `--weights NAME`. Register an instance."""

    folder: Path


class Command(ABC):
    """`plantcept.commands`: a subcommand, described by its docstring. Import heavy modules in `run`."""

    @abstractmethod
    def add_arguments(self, parser: ArgumentParser) -> None: ...

    @abstractmethod
    def run(self, arguments: Namespace) -> None:
        """Do the work, or raise `PlantceptError`."""


class Family(ABC):
    """`plantcept.KIND.families`: plugins that are found at run time. Register an instance.

    The family registered as `zoo` serves the names `zoo:MEMBER`. It is imported only when one of them is asked for.
    """

    @abstractmethod
    def names(self) -> Mapping[str, str]:
        """Each member, with "" or the reason why it is unavailable. `PlantceptError` says why there are none."""

    @abstractmethod
    def load(self, name: str) -> type:
        """The member's class, or `PlantceptError` saying why it is unknown or unavailable."""


KINDS: dict[str, type] = {
    "crops": Crop,
    "datasets": Dataset,
    "samplers": Sampler,
    "backbones": Backbone,
    "heads": Head,
    "losses": Loss,
    "postprocessors": Postprocessor,
    "traits": Trait,
    "weights": Weights,
    "commands": Command,
}
