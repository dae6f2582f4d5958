"""What the planner needs to know about the training scans."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plantcept.cloud import OrganClass
from plantcept.conventions import AXES
from plantcept.data.classes import organ_numbers
from plantcept.data.features import OPTIONAL
from plantcept.data.prepare import neighbourhoods, radius
from plantcept.training.examples import Example
from plantcept.up import nearest_axis, up_from_labels

_MEASURED_SCANS = 48  # for the medians that need a neighbour search


@dataclass(frozen=True)
class Fingerprint:
    """Lengths are medians over scans, in the scans' unit. They and the shares describe the thinned scans."""

    scans: int
    plants: int
    points: int  # the median scan's, before thinning
    unit: str | None
    radius: float  # root mean square distance from the centre
    spacing: float
    up_votes: dict[str, int]  # how many plants stand on each axis
    up_declared: bool  # every scan's axis was given, and none was judged from its labels
    input_shares: dict[str, float]  # of the scans, that have colour, normals and an age
    class_shares: dict[str, float]
    small_organ: float | None  # the share of its scan that the 5th-percentile organ has
    median_organ: float | None


def take_fingerprint(examples: Sequence[Example], classes: Sequence[OrganClass]) -> Fingerprint:
    clouds = [example.cloud for example in examples]
    measured = clouds[:: -(-len(clouds) // _MEASURED_SCANS)]
    points = {each.name: sum(int(np.sum(cloud.segment == each.id)) for cloud in clouds) for each in classes}
    organs = [size / len(cloud) for cloud in clouds for size in np.bincount(organ_numbers(cloud) + 1)[1:]]
    units = {example.unit for example in examples}
    return Fingerprint(
        scans=len(examples),
        plants=len({cloud.plant for cloud in clouds}),
        points=int(np.median([example.points for example in examples])),
        unit=units.pop() if len(units) == 1 else None,
        radius=float(np.median([radius(cloud.coord) for cloud in clouds])),
        spacing=float(np.median([neighbourhoods(cloud.coord, 4)[1] for cloud in measured])),
        up_votes=dict(Counter(map(nearest_axis, plant_ups(examples).values())).most_common()),
        up_declared=all(example.up for example in examples),
        input_shares={name: float(np.mean([getattr(each, name) is not None for each in clouds])) for name in OPTIONAL},
        class_shares={name: count / sum(points.values()) for name, count in points.items()},
        small_organ=float(np.percentile(organs, 5)) if organs else None,
        median_organ=float(np.median(organs)) if organs else None,
    )


def plant_ups(examples: Sequence[Example]) -> dict[str | None, np.ndarray]:
    """Each plant's up direction, summed over its scans, as declared or else as their labels show it."""
    ups: dict[str | None, np.ndarray] = {}
    for example in examples:
        up = np.array(AXES[example.up]) if example.up else up_from_labels(example.cloud, degrees=0)
        ups[example.cloud.plant] = ups.get(example.cloud.plant, 0) + up
    return ups
