"""Fits the two small models of the plant graph, and prints their weights for `leaflets.py` and `nodes.py`.

    python weights/graph.py DATA

It takes about ten minutes, and sees no test plant.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from pprint import pprint

import numpy as np
from mixture import REAL, RealSet, allowed_scans
from sklearn.linear_model import LogisticRegression

import plantcept
from plantcept import Cloud, registry
from plantcept.graph.bearing import Bearing
from plantcept.graph.building import FEWEST_POINTS
from plantcept.graph.leaflets import could_be_leaf, cues
from plantcept.graph.nodes import youth_cues
from plantcept.graph.skeleton import skeleton_of
from plantcept.graph.tracing import Tracer
from plantcept.traits import Specimen

# Plants, and the points of every other scan.
_SIMULATED = {
    "anyplant-sim": (400, 4096),
    **dict.fromkeys(("soybean-sim", "tomato-sim"), (40, 60_000)),
    **dict.fromkeys(("maize-sim", "rapeseed-sim", "sesame-sim", "strawberry-sim"), (12, 60_000)),
}
_PHONE = RealSet("maize-leaf-area/scans", "stem=1,leaf=2+", "+z", 0)
_REAL_WEIGHT = 3.0


@dataclass(frozen=True)
class Example:
    """`leaves` gives the leaf of each blade that is not one itself; None stands for a tomato, whose ids do not say."""

    source: str
    plant: Specimen
    leaves: Mapping[int, Hashable] | None
    ages: Mapping[int, float] | None  # which rise from the oldest leaf
    weight: float


def examples(data: Path) -> Iterator[Example]:
    for name, (count, points) in _SIMULATED.items():
        dataset = registry.load("datasets", name)()
        for number, scan in enumerate([scan for scan in dataset.scans() if scan.split == "train"][:count]):
            dataset.points = 12_000 if number % 2 else points
            truth = {organ.id: organ.traits for organ in dataset.plant(scan).organs if organ.class_name == "leaf"}
            placed = {id: own for id, own in truth.items() if "attachment_azimuth" in own}
            leaves = {id: (own["attachment_height"], own["attachment_azimuth"]) for id, own in placed.items()}
            ages = None if name == "anyplant-sim" else {id: own.get("node_distance", id) for id, own in truth.items()}
            yield Example(name, Specimen(dataset.read(scan), dataset.leaf_instance), leaves, ages, 1.0)
    for part in (*(each for each in REAL if "soybean" not in each.folder), _PHONE):
        for cloud in allowed_scans(data, part):
            is_tomato = any(word in cloud.name for word in ("tomato", "m82D"))
            # PlantNet's ids are in no order, and that of the leaflets of a tomato means little.
            ages = None if "plantnet" in part.folder or is_tomato else {id: id for id in _ids(cloud)}
            plant = Specimen(cloud, "leaflet" if is_tomato else "leaf")
            yield Example(part.folder, plant, None if is_tomato else {}, ages, _REAL_WEIGHT)
    segmenter = plantcept.Segmenter.load()
    for path in sorted((data / "cotton/train").iterdir())[1::2]:  # its branches look much like compound leaves
        yield Example("cotton", Specimen(segmenter(plantcept.read(path, up="+z")).cloud), {}, None, 1.0)


def _ids(cloud: Cloud) -> list[int]:
    return np.unique(np.asarray(cloud.instance)).tolist()


def leaflet_rows(example: Example) -> list[tuple[dict[str, float], bool]]:
    """Each question that comes up while the plant is traced with the right answers."""
    graph, rows = example.plant.graph, []
    if len(graph.stalks) < FEWEST_POINTS:
        return []
    parts = [part for lateral in graph.laterals for part in lateral.parts]
    bearing = Bearing(skeleton_of(graph.stalks, example.plant.foot), parts)

    def answer(start: int) -> bool:
        if not could_be_leaf(bearing, start):
            return False
        if example.leaves is None:
            is_leaf = _is_tomato_leaf(bearing, start)
        else:
            leaves = Counter(example.leaves.get(parts[each].id, each) for each in bearing.beyond[start])
            is_leaf = max(leaves.values()) >= 0.75 * leaves.total()
        if is_leaf is not None:
            rows.append((cues(bearing, start), is_leaf))
        return bool(is_leaf)

    Tracer(bearing, answer)
    return rows


def _is_tomato_leaf(bearing: Bearing, start: int) -> bool | None:
    """These seedlings have no branches, so a side arm with several blades is a leaf. None where that does not tell."""
    skeleton, own, blades = bearing.skeleton, bearing.terminal_first(start), len(bearing.parts)
    for fork in bearing.heaviest(start, len(skeleton)):
        if sum(len(bearing.beyond[child]) > 1 for child in skeleton.children[fork]) > 1:
            return False
    if start != max(skeleton.children[skeleton.parent[start]], key=bearing.load.__getitem__):
        return True
    if len(own) > blades - 2:  # it has a cotyledon
        return False
    way = skeleton.way_between(start, bearing.segment[own[0]])
    has_petiole = len(way) > 3 and len(bearing.beyond[way[len(way) // 4]]) == len(own)
    return True if has_petiole and len(own) <= blades - 4 else None


def order_rows(example: Example) -> list[np.ndarray]:
    """For leaves that are one or two apart in age, the cues of the younger less those of the older."""
    graph = example.plant.graph
    leaves = [lateral for lateral in graph.stem.borne if lateral.kind == "leaf"]
    if example.ages is None or len(leaves) < 2:
        return []
    own, ages = youth_cues(leaves, graph.is_rosette), [example.ages[leaf.parts[0].id] for leaf in leaves]
    order = np.argsort(ages)
    pairs = [(a, b) for gap in (1, 2) for a, b in zip(order, order[gap:], strict=False)]
    is_tobacco = "tobacco" in example.source  # whose first two ids are its cotyledons, of one age
    return [own[b] - own[a] for a, b in pairs if ages[b] - ages[a] > 0.5 and not (is_tobacco and ages[b] == 2)]


def fitted(inputs: np.ndarray, answers: np.ndarray, weights: np.ndarray, c: float) -> list[float]:
    model = LogisticRegression(C=c, fit_intercept=False, max_iter=2000).fit(inputs, answers, weights)
    return model.coef_[0].round(2).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    questions, pairs = [], []
    for each in examples(parser.parse_args().data):
        questions += [(own, is_leaf, each.weight) for own, is_leaf in leaflet_rows(each)]
        pairs += [(row, each.source) for row in order_rows(each)]

    named, answers, weights = zip(*questions, strict=True)
    inputs = np.array([list(own.values()) for own in named], float)
    pprint(dict(zip(named[0], fitted(inputs, np.array(answers), np.array(weights), 3), strict=True)), sort_dicts=False)

    sizes = Counter(source for _, source in pairs)
    inputs, shares = np.array([row for row, _ in pairs]), [min(100 / sizes[source], 1) for _, source in pairs]
    print(fitted(np.vstack([inputs, -inputs]), np.repeat([1, 0], len(inputs)), np.tile(shares, 2), 30))


if __name__ == "__main__":
    main()
