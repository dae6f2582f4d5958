"""PatchMatch: each cell of a grid over a photo keeps the slanted plane that other photos agree with best.

A plane is the inverse depth at the cell, and its slopes along x and y. An image has four bytes a pixel: brightness,
the brightness of the pixel below, and two of hue. A source's `warp` takes (x, y, 1, inverse depth) to its pixels.
"""

from __future__ import annotations

import math

import numpy as np
from numba import njit

from plantcept.ops.lanes import Lanes, least, most, total
from plantcept_photos.stereo.lanes import COUNT, load, pixel_pairs, truncated

STRIDE = 2  # pixels between cells
_UNMATCHED = 1.0  # the most that a source can cost, so that one in which the surface is hidden does little harm

_RADIUS = 5.5
_TURNS = np.arange(COUNT) * np.pi * (3 - np.sqrt(5))
TAPS = (_RADIUS * np.linspace(0, 1, COUNT) ** 0.6 * [np.cos(_TURNS), np.sin(_TURNS)]).round().astype(np.float32)

_LIKENESS = 20.0  # taps that differ from the centre by this much have half its weight
_FLAT = 0.6  # the variance of a window that holds only noise
_NOISE = 1.0
_STEEPEST = 4.0  # the tangent of a plane's slant
_GUESSES = 12
_LEAP = 7  # in cells
_SAME = 0.3  # in pixels: planes that differ by less are not worth a trial
# A cell tries its own plane, those of the four cells just visited and of one nearby, a guess, a tilt and a shift.
_OWN, _NEARBY, _GUESSED, _SHIFTED = 0, 5, 6, 8
_EXCELLENT, _GOOD, _PLAIN = 0.15, 0.5, 2.0  # costs

# Without reference counting, handing an array to a helper costs nothing.
_OPTIONS: dict = {"fastmath": {"contract", "arcp", "reassoc"}, "error_model": "numpy", "_nrt": False}
_helper = njit(forceinline=True, **_OPTIONS)

Plane = tuple[float, float, float]


@njit(cache=True, nogil=True, **_OPTIONS)
def sweep(
    image: np.ndarray, sources: np.ndarray, warps: np.ndarray, spans: np.ndarray, planes: np.ndarray,
    costs: np.ndarray, focal: float, parallax: float, jitter: float, turn: int,
) -> None:  # fmt: skip
    """Improve each cell, forwards on even turns and backwards on odd ones. A cell that is new costs infinity.

    `spans` holds the inverse depths between which each cell's ray is in the subject's ball, and `parallax` is the
    shift in pixels for a unit of inverse depth. `jitter` is the largest such shift that refining tries.
    """
    (rows, columns), step = costs.shape, -1 if turn % 2 else 1
    for cell in range(0, costs.size) if step > 0 else range(costs.size - 1, -1, -1):
        row, column = divmod(cell, columns)
        far, near = spans[row, column, 0], spans[row, column, 1]
        best, cost = _moved(planes[row, column], 0, 0), costs[row, column]
        if near <= far or cost == _PLAIN or _is_settled(best, cost, far):
            continue
        x, y = STRIDE * column, STRIDE * row
        window = _window(image, x, y)
        if window[-1] < _FLAT:
            costs[row, column] = _PLAIN
            continue
        for trial in range(_OWN if cost == np.inf else _OWN + 1, _SHIFTED + 1):
            key, plane = ((turn * costs.size + cell) * 16 + trial) * 16, best
            if _OWN < trial <= _NEARBY:
                down, right = (-step, step * (trial - 2)) if trial <= 3 else (0, -step)
                if trial == _NEARBY:
                    down, right = int(_LEAP * _spread(key)), int(_LEAP * _spread(key + 1))
                if not (0 <= row + down < rows and 0 <= column + right < columns):
                    continue
                plane = _moved(planes[row + down, column + right], -right, -down)
                change = abs(plane[0] - best[0]) + _RADIUS * (abs(plane[1] - best[1]) + abs(plane[2] - best[2]))
                if costs[row + down, column + right] >= min(cost + 0.1, _UNMATCHED) or change * parallax < _SAME:
                    continue
            elif trial == _GUESSED:
                if cost < _GOOD:
                    continue
                inverse = _guess(image, sources, warps, x, y, far, near, key + 3)
                plane = _shaken((inverse, 0.0, 0.0), 0.0, near / focal / 2, key)
            elif trial != _OWN:
                shift = jitter / parallax * _spread(key + 3) ** 2
                plane = (
                    _shaken(best, shift, 0.0, key)
                    if trial == _SHIFTED
                    else _shaken(best, shift / 5, shift / _RADIUS, key)
                )
            if math.sqrt(plane[1] ** 2 + plane[2] ** 2) * focal < _STEEPEST * plane[0]:
                tried = _cost(window, sources, warps, x, y, plane, cost)
                if tried < cost:
                    best, cost = plane, tried
            if _is_settled(best, cost, far):
                break
        planes[row, column, 0], planes[row, column, 1], planes[row, column, 2] = best
        costs[row, column] = min(cost, _UNMATCHED)


@_helper
def _is_settled(plane: Plane, cost: float, far: float) -> bool:
    return cost < (_GOOD if plane[0] < far else _EXCELLENT)


@_helper
def _moved(plane: np.ndarray, right: int, down: int) -> Plane:
    """The same plane, as the cell so many steps away has it."""
    return plane[0] + STRIDE * (plane[1] * right + plane[2] * down), plane[1], plane[2]


@_helper
def _shaken(plane: Plane, shift: float, tilt: float, key: int) -> Plane:
    return plane[0] + shift * _spread(key), plane[1] + tilt * _spread(key + 1), plane[2] + tilt * _spread(key + 2)


@_helper
def _spread(key: int) -> float:
    """A number from -1 to 1 that looks random."""
    mixed = key * 0x2545F4914F6CDD1D
    return ((mixed ^ mixed >> 29) * 0x5851F42D4C957F2D >> 32) / 2**31


@_helper
def _window(image: np.ndarray, x: int, y: int) -> tuple[Lanes, Lanes, Lanes, Lanes, float, float, float]:
    """The taps' weights, brightness about its mean, and hues; then saturation, that mean, and the variance.

    Taps of another colour than the centre's are likely on another surface, and count for little.
    """
    height, width = image.shape[:2]
    columns = least(most(load(TAPS[0]) + x, 0), width - 2)
    rows = least(most(load(TAPS[1]) + y, 0), height - 1)
    light, _, blue, red = pixel_pairs(image, rows * width + columns)[:4]
    lighter, bluer, redder = light - image[y, x, 0], blue - image[y, x, 2], red - image[y, x, 3]
    unlike = (lighter * lighter + 4 * (bluer * bluer + redder * redder)) * (1 / _LIKENESS**2)
    weights = 1 / (1 + unlike * unlike)
    weights = weights * (1 / total(weights))
    mean = total(weights * light)
    light = light - mean
    saturation = abs(image[y, x, 2] - 128.0) + abs(image[y, x, 3] - 128.0)
    return weights, light, blue, red, saturation, mean, total(weights * light * light)


@_helper
def _cost(window: tuple, sources: np.ndarray, warps: np.ndarray, x: int, y: int, plane: Plane, limit: float) -> float:
    """The mean over sources of how unlike pattern and colour are. It stops early once past `limit`."""
    weights, light, blue, red, saturation, mean, variance = window
    count, height, width = sources.shape[:3]
    right, down = load(TAPS[0]), load(TAPS[1])
    inverse = right * plane[1] + down * plane[2] + plane[0]
    xs, ys = right + x, down + y
    summed = 0.0
    for source in range(count):
        warp = warps[source]
        depth = xs * warp[2, 0] + ys * warp[2, 1] + inverse * warp[2, 3] + warp[2, 2]
        scale = 1 / most(depth, 1e-6)
        us = (xs * warp[0, 0] + ys * warp[0, 1] + inverse * warp[0, 3] + warp[0, 2]) * scale
        vs = (xs * warp[1, 0] + ys * warp[1, 1] + inverse * warp[1, 3] + warp[1, 2]) * scale
        us, vs = least(most(us, 0), width - 1.01), least(most(vs, 0), height - 1.01)
        columns, rows = truncated(us), truncated(vs)
        pair = pixel_pairs(sources[source], rows * width + columns)
        us, vs = us - columns, vs - rows
        upper, lower = pair[0] + (pair[4] - pair[0]) * us, pair[1] + (pair[5] - pair[1]) * us
        seen = upper + (lower - upper) * vs - mean
        bluer, redder = pair[2] + (pair[6] - pair[2]) * us - blue, pair[3] + (pair[7] - pair[3]) * us - red
        weighted = weights * seen
        lighter = total(weighted)
        likeness = 2 * total(weighted * light) / (total(weighted * seen) - lighter**2 + variance + _NOISE)
        off_hue = math.sqrt(total(weights * (bluer * bluer + redder * redder)))
        summed += (
            min(0.8 * (1 - likeness) + off_hue / (40 + saturation) + abs(lighter) / (mean + 30), _UNMATCHED) / count
        )
        if summed >= limit:
            break
    return summed


@_helper
def _guess(
    image: np.ndarray, sources: np.ndarray, warps: np.ndarray, x: int, y: int, far: float, near: float, key: int
) -> float:
    """Of some random inverse depths, that at which the centre's colour alone fits best. This finds thin stems."""
    count, height, width = sources.shape[:3]
    best, lowest = 0.0, np.inf
    for guess in range(_GUESSES):
        share = abs(_spread(key + guess))
        inverse = far + (near - far) * share if guess else far * share
        unlike = 0.0
        for source in range(min(count, 3)):
            warp = warps[source]
            depth = max(x * warp[2, 0] + y * warp[2, 1] + inverse * warp[2, 3] + warp[2, 2], 1e-6)
            u = (x * warp[0, 0] + y * warp[0, 1] + inverse * warp[0, 3] + warp[0, 2]) / depth
            v = (x * warp[1, 0] + y * warp[1, 1] + inverse * warp[1, 3] + warp[1, 2]) / depth
            pixel = sources[source, int(min(max(v + 0.5, 0), height - 1)), int(min(max(u + 0.5, 0), width - 1))]
            difference = 0.0
            for channel in (0, 2, 3):
                difference += abs(np.float64(pixel[channel]) - image[y, x, channel])
            unlike += min(difference, 2 * _LIKENESS)
            if unlike >= lowest:
                break
        if unlike < lowest:
            best, lowest = inverse, unlike
        if lowest < _LIKENESS:
            break
    return best
