"""Numbers the ids that occur in a scan from 0."""

from __future__ import annotations

import numpy as np


def numbered(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct integers, and each one's place among them. Counting is much quicker than sorting."""
    ids = ids.astype(np.int64, copy=False)
    low = ids.min(initial=0)
    if ids.max(initial=0) - low > 4 * len(ids):  # too sparse to count in an array
        distinct = np.unique(ids)
        return distinct, distinct.searchsorted(ids)
    offsets = ids - low
    present = np.bincount(offsets) > 0
    return np.flatnonzero(present) + low, (present.cumsum() - 1)[offsets]
