"""Compares groups of plants, such as cultivars or treatments. Each plant counts once, however many leaves it has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import sqrt
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from plantcept.measuring.curves import NOT_AMOUNTS, day_number
from plantcept.traits.results import Curve, Factors, GroupComparison, GroupSummary, Row


def compare_groups(factors: Factors, rows: Sequence[Row], curves: Sequence[Curve]) -> list[GroupComparison]:
    """Every trait on every date, and the growth rates of whole plants."""
    values: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(rows, key=lambda row: day_number(row.date or "D0")):
        if row.value is not None and row.trait not in NOT_AMOUNTS:
            statistic = "value" if row.organ_id is None else "mean of organs"
            values[row.organ, row.trait, row.unit, row.date, statistic][row.plant].append(row.value)
    for curve in curves:
        if curve.track_id is None:
            values[curve.organ, curve.trait, f"{curve.unit}/day", "", "growth rate"][curve.plant].append(curve.rate)
        if curve.phyllochron:
            values[curve.organ, "phyllochron", "days", "", "value"][curve.plant].append(curve.phyllochron)

    comparisons = []
    for factor, groups in factors.items():
        for (organ, trait, unit, date, statistic), by_plant in values.items():
            samples = {
                group: np.array([fmean(by_plant[plant]) for plant in plants if plant in by_plant])
                for group, plants in groups.items()
            }
            if summaries := _summaries(samples):
                comparisons.append(GroupComparison(factor, organ, trait, unit, date, statistic, summaries))
    return comparisons


def _summaries(samples: Mapping[str, np.ndarray]) -> list[GroupSummary]:
    baseline = next(iter(samples.values()), np.empty(0))
    summaries = []
    for group, sample in samples.items():
        if len(sample):
            sd = float(sample.std(ddof=1)) if len(sample) > 1 else None
            mean = float(sample.mean())
            summary = GroupSummary(group, len(sample), mean, sd, *_interval(mean, sample))
            if sample is not baseline and len(baseline):
                difference = mean - float(baseline.mean())
                low, high = _interval(difference, sample, baseline)
                summary = replace(summary, difference=difference, difference_low=low, difference_high=high)
            summaries.append(summary)
    return summaries


def _interval(centre: float, *samples: np.ndarray) -> tuple[float | None, float | None]:
    """Student's 95% interval for one sample's mean, or Welch's for the difference between two."""
    counts = np.array([len(sample) for sample in samples])
    if counts.min() < 2:
        return None, None
    variances = np.array([sample.var(ddof=1) for sample in samples]) / counts
    if not variances.any():
        return None, None  # equal counts of leaves, say, show no spread to judge by
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    half = float(stdtrit(freedom, 0.975)) * sqrt(variances.sum())
    return centre - half, centre + half
