"""Medians and orders as NumPy gives them, by way of the few routines that it runs on vector instructions."""

from __future__ import annotations

import numpy as np


def quantile(values: np.ndarray, share: float) -> float:
    """Of finite numbers, or NaN if there are none."""
    if len(values) == 0:
        return np.nan
    below, beyond = divmod(share * (len(values) - 1), 1)
    parted = np.partition(values, int(below))  # with more than one rank, NumPy takes a far slower way
    value = float(parted[int(below)])
    return value + beyond * (float(parted[int(below) + 1 :].min()) - value) if beyond else value


def median(values: np.ndarray) -> float:
    return quantile(values, 0.5)


def rising_rows(values: np.ndarray) -> np.ndarray:
    """The `argsort` of doubles of which none is negative."""
    mask = (1 << len(values).bit_length()) - 1
    keys = values.view(np.int64) & ~mask  # such doubles compare as integers; the row takes the lowest bits
    keys |= np.arange(len(values))
    keys.sort()
    is_tied = np.zeros(len(values) + 1, bool)
    is_tied[1:-1] = keys[1:] ^ keys[:-1] <= mask
    rows, tied = np.bitwise_and(keys, mask, out=keys), np.flatnonzero(is_tied[1:] | is_tied[:-1])
    rows[tied] = rows[tied][values[rows[tied]].argsort()]
    return rows
