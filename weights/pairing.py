"""Fits the numbers by which tracking pairs the organs of two scans, and replaces those in this checkout.

It learns from the plants of `series` that are no test plants, with their own leaves and with the model's, and from
simulated training plants.
"""

from __future__ import annotations

import argparse
import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from mixture import REAL, allowed_scans
from scipy.optimize import linear_sum_assignment, minimize
from scipy.spatial.transform import Rotation
from scipy.special import expit, softmax

from plantcept import Cloud, Segmenter, registry
from plantcept.data.frames import frame
from plantcept.experiment.dates import day_number
from plantcept.traits import Specimen
from plantcept.traits.tracking.cues import TURNS, Comparison
from plantcept.traits.tracking.likelihood import FITTED, KNOCKED, TAILS, Likelihood, contexts, habit_of
from plantcept.traits.tracking.shoot import Organs, Shoot, describe_shoot
from plantcept.traits.tracking.tracks import paired
from plantcept.up import up_from_labels

SIMULATED = "maize-sim", "tomato-sim", "soybean-sim", "rapeseed-sim", "sesame-sim"
FIRST_AGES = 0, 0, 0.1, 0.15, 0.3, 0.4  # one for each simulated plant of a crop
COPIES, PAIRS = 3, 6000
SKIPS = 1, 1, 1, 2, 2, 3, 4
MOST_BLADES = 35  # more would only take longer
PIECE, UNLABELLED = -1, -2  # what a model's blade is if it is no true leaf: a part of one, or perhaps a bud


@dataclass(frozen=True)
class Series:
    """Each date has one or more copies of its scan, each with the true leaf of each of its blades."""

    plant: str
    copies: list[list[tuple[Shoot, np.ndarray]]]
    is_simulated: bool = False


@dataclass(frozen=True)
class Example:
    compared: Comparison
    same: np.ndarray  # old x new
    either: np.ndarray  # the pairs of which the labels say nothing


def real_series(data: Path) -> Iterator[Series]:
    segmenter, plants, rng = Segmenter.load(), defaultdict(list), np.random.default_rng(0)
    for part in (part for part in REAL if part.folder.startswith("series/")):
        for cloud in allowed_scans(data, part):
            plants[str(cloud.plant)].append(_stood_up(cloud))
    for plant, clouds in plants.items():
        clouds.sort(key=lambda cloud: day_number(str(cloud.date)))
        thinned = [[cloud[rng.random(len(cloud)) < 0.5**copy] for copy in range(COPIES)] for cloud in clouds]
        yield Series(plant, [[_described(each, each) for each in own] for own in thinned])
        found = [[(segmenter(Cloud(each.coord, up=each.up)).cloud, each) for each in own] for own in thinned]
        yield Series(plant, [[_described(*each) for each in own] for own in found])


def simulated_series() -> Iterator[Series]:
    for name in SIMULATED:
        dataset = registry.load("datasets", name)(points=5000)
        for scan, first in zip(dataset.scans(), FIRST_AGES, strict=False):
            copies = [[_described(cloud, cloud)] for cloud in dataset.series(scan, first + 0.06 * np.arange(7))]
            yield Series(f"{name} {scan.plant}", [own for own in copies if len(own[0][1]) <= MOST_BLADES], True)


def _stood_up(cloud: Cloud) -> Cloud:
    """As a series does with a plant that has fallen over."""
    axis = up_from_labels(cloud, degrees=45)
    return replace(cloud, coord=cloud.coord @ frame(axis).T, up="+z")


def _described(cloud: Cloud, truth: Cloud) -> tuple[Shoot, np.ndarray]:
    assert cloud.instance is not None and truth.instance is not None and truth.segment is not None
    shoot = describe_shoot(Specimen(cloud, "mixed"))
    is_leaf = np.isin(truth.segment, [each.id for each in truth.classes if each.name == "leaf"])
    leaves = np.unique(truth.instance[is_leaf])
    own, true = cloud.instance == shoot.organs["leaf"].id[:, None], (truth.instance == leaves[:, None]) & is_leaf
    shared = own.astype(float) @ true.T
    overlap = shared / (own.sum(axis=1)[:, None] + true.sum(axis=1) - shared)
    found = np.where(shared.sum(axis=1) > own.sum(axis=1) / 2, PIECE, UNLABELLED)
    rows, columns = paired(overlap - 0.1)
    found[rows] = leaves[columns]
    return shoot, found


def examples(series: Sequence[Series], count: int, rng: np.random.Generator) -> Iterator[tuple[str, Example]]:
    """Pairs of scans, by habit. Real plants count for more than simulated ones, and each crop for about as much."""
    crops = np.array([each.plant[:3] + str(each.is_simulated) for each in series])
    shares = np.array([0.2 if each.is_simulated else 1 for each in series]) / (crops[:, None] == crops).sum(axis=1)
    for own in (series[each] for each in rng.choice(len(series), count, p=shares / shares.sum())):
        skip = min(rng.choice(SKIPS), len(own.copies) - 1)
        first, sway = rng.integers(len(own.copies) - skip), max(rng.uniform(-0.08, 0.1), 0) + 0.05 * own.is_simulated
        scans = [copies[rng.integers(len(copies))] for copies in (own.copies[first], own.copies[first + skip])]
        (old, was), (new, now) = ((_swayed(shoot.organs["leaf"], sway, rng), leaves) for shoot, leaves in scans)
        old_kept, new_kept = rng.random(len(old)) > 0.01, rng.random(len(new)) > 0.01  # some are hidden
        new_kept &= (now != was[0]) | (rng.random() > 0.06) | (len(old) < 3)  # and the oldest may drop
        was, now = was[old_kept, None], now[new_kept]
        if (same := (was == now) & (now >= 0)).any():
            either = (np.minimum(was, now) == UNLABELLED) & (was != PIECE) & (now != PIECE)
            either &= ~same.any(axis=0) & ~same.any(axis=1)[:, None]
            habit = habit_of([copies[0][0] for copies in own.copies])
            yield habit, Example(Comparison(old[old_kept], new[new_kept]), same, either)


def _swayed(organs: Organs, sway: float, rng: np.random.Generator) -> Organs:
    """Each organ turns about its node and is measured a little off, and the whole scan is tilted."""
    count = len(organs)
    own = Rotation.from_rotvec(rng.normal(0, sway, (count, 3)) * [0.6, 0.6, 1])
    tilt = Rotation.from_rotvec(rng.normal(0, [0.08, 0.08, 0]))
    base, centre = (tilt.apply(organs.node + own.apply(each - organs.node)) for each in (organs.base, organs.centre))
    scale, breadth, roll = rng.normal(0, sway, (3, count)) * [[0.25], [0.4], [1.2]]
    sizes = {"area": organs.area * np.exp(2 * scale + breadth), "extent": organs.extent * np.exp(scale)}
    sizes |= {"length": organs.length * np.exp(scale), "shape": organs.shape + np.outer(roll, [0, 1, 0, 0])}
    return replace(organs, node=tilt.apply(organs.node), base=base, centre=centre, **sizes)


def fit(own: Sequence[Example]) -> Likelihood:
    """First how the true pairs change, by maximum likelihood, and then how much each cue should count."""
    pairs = [np.nonzero(each.same) for each in own]
    shares = np.concatenate([np.full(len(rows), len(rows) ** -0.5) for rows, _ in pairs])

    def of_old(values: Sequence[np.ndarray]) -> np.ndarray:
        return np.vstack([each[rows] for each, (rows, _) in zip(values, pairs, strict=True)])

    changes = np.vstack([each.compared.changes[each.same] for each in own]).T.astype(float)
    turned = [each.compared.shifts[:, each.same] for each in own]
    shifts = np.vstack([each[np.log1p(10 * each[..., :2] ** 2).sum(axis=(1, 2)).argmin()] for each in turned]).T
    ages = of_old([each.compared.ages for each in own])
    growth = _regression(changes[0], ages, np.c_[np.ones(len(ages)), np.log(ages[:, 0])], 1, shares)[0]
    means, context = map(of_old, zip(*(contexts(each.compared, growth) for each in own), strict=True))
    fits = [_regression(values, means, context, 1, shares) for values in changes]
    errors = [error for _, error in fits] + [_regression(each, 0 * means, context, 2, shares)[1] for each in shifts]
    likelihood = Likelihood(growth, np.array([drift for drift, _ in fits]).T, np.array(errors).T, np.empty(0))
    return replace(likelihood, weights=_weights(own, likelihood))


def _regression(
    values: np.ndarray, means: np.ndarray, context: np.ndarray, dimensions: int, shares: np.ndarray
) -> list[np.ndarray]:
    """Student's t, whose mean is linear in `means` and whose ln scale is linear in `context`."""
    count, shares = means.shape[1], shares / shares.sum()

    def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        breadth, slopes = context @ numbers[count:], np.r_[0, numbers[count + 1 :]]
        residuals = (values - means @ numbers[:count]) * np.exp(-breadth)
        pull = (TAILS + dimensions) * residuals / (TAILS + residuals**2)
        cost = shares @ ((TAILS + dimensions) / 2 * np.log1p(residuals**2 / TAILS) + dimensions * breadth)
        of_scale = (shares * (dimensions - pull * residuals)) @ context + 2e-3 * slopes
        return cost + 1e-3 * slopes @ slopes, np.r_[-(shares * pull * np.exp(-breadth)) @ means, of_scale]

    start = np.r_[np.zeros(count), np.log(values.std()), np.zeros(context.shape[1] - 1)]
    return np.split(minimize(loss, start, jac=True, method="L-BFGS-B").x, [count])


def _weights(own: Sequence[Example], likelihood: Likelihood, epochs: int = 4, batch: int = 8) -> np.ndarray:
    """By Adam, so that the true pairing beats the best wrong ones by a margin. No cue may count in reverse."""
    terms, rng = [likelihood.terms(each.compared) for each in own], np.random.default_rng(0)
    chances = sum(each.shape[1] for each in own[0].compared.chances)
    is_cue = np.arange(sum(each.shape[-1] for each in terms[0])) >= chances
    start = np.where(is_cue, 0.35, 0)
    start[0] = 8
    weights, mean, square, steps = start.copy(), 0 * start, 0 * start, epochs * len(own) // batch
    for step in range(1, steps + 1):
        drawn = rng.integers(len(own), size=batch)
        slope = np.mean([_slope(own[each], terms[each], weights.astype(np.float32)) for each in drawn], axis=0)
        slope += np.where(is_cue, 0.03, 0.003) * (weights - start)
        mean, square = mean + 0.1 * (slope - mean), square + 0.01 * (slope**2 - square)
        rate = np.where(is_cue, 0.01, 0.1) * (1 - step / steps)
        weights -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        weights[is_cue] = weights[is_cue].clip(0)
    return weights


def _slope(example: Example, terms: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The terms of the likeliest pairings, once wrong pairs are favoured, less those of the true one."""
    lasting, pose = terms
    count, true = lasting.shape[-1], example.same.copy()
    of_pose = pose @ weights[count:]
    odds = lasting @ weights[:count] + np.logaddexp(of_pose, -KNOCKED)
    true[paired(example.either * odds[odds[:, true].sum(axis=1).argmax()])] = True
    favoured = np.maximum(odds - example.same + 0.5 * ~(example.same | example.either), 0)
    rows, columns = np.array([linear_sum_assignment(each, maximize=True) for each in favoured]).transpose(1, 0, 2)
    best = np.arange(len(TURNS))[:, None], rows, columns
    counts = -softmax(odds[:, true].sum(axis=1))[:, None, None] * true
    counts[best] += softmax(favoured[best].sum(axis=1))[:, None] * (favoured[best] > 0)
    slopes = np.tensordot(counts.sum(axis=0), lasting, 2), np.tensordot(counts * expit(of_pose + KNOCKED), pose, 3)
    return np.concatenate(slopes) / np.sqrt(max(example.same.sum(), 3) / 4)


def fit_habits(series: Sequence[Series], pairs: int = PAIRS) -> dict[str, Likelihood]:
    habits = defaultdict(list)
    for habit, example in examples(series, pairs, np.random.default_rng(0)):
        habits[habit].append(example)
    return {habit: fit(own) for habit, own in sorted(habits.items())}


def write(likelihoods: dict[str, Likelihood]) -> None:
    rounded = {
        habit: {name: values.round(3).tolist() for name, values in asdict(own).items()}
        for habit, own in likelihoods.items()
    }
    FITTED.write_text(json.dumps(rounded).replace(', "', ',\n"') + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `series`")
    logging.disable(logging.WARNING)
    write(fit_habits([*real_series(parser.parse_args().data), *simulated_series()]))
