"""Sorts footprints into tiles of 8 x 8 pixels and blends them from front to back, with the gradient of that step.

Each inner loop takes one footprint over a whole tile, free of branches and calls, so that it becomes vector code.
"""

from __future__ import annotations

import math

import numba
import numpy as np
from numpy import float32

TILE = 8
PIXELS = TILE * TILE
FAINTEST, DENSEST = float32(1 / 255), float32(0.99)  # the range of one footprint's alpha
GRADIENT = 10  # by centre (0, 1), covariance (2-4), log opacity (5) and colour (6-8); the pull (9)
_HIDDEN = float32(1e-3)  # a tile is done once no pixel lets more light through
_ZERO, _HALF, _ONE = float32(0), float32(0.5), float32(1)
_LINE, _COLUMN = np.divmod(np.arange(PIXELS, dtype=float32), TILE)

_helper = numba.njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
_serial = numba.njit(cache=True, fastmath=True, error_model="numpy")
_threaded = numba.njit(cache=True, fastmath=True, error_model="numpy", parallel=True)


@_serial
def sort_into_tiles(footprints: np.ndarray, order: np.ndarray, slots: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """Where each tile's list starts, and the lists of the footprints that touch it, in the given order.

    `slots` is the image's grid of tiles, with the numbers of the `count` that are wanted and -1 elsewhere.
    """
    starts, members = np.zeros(count + 2, np.int64), np.empty(0, np.int32)
    for is_filling in (False, True):
        for row in order:
            x, y, a, b, c, opacity = _shape(footprints, row)
            limit, determinant = 2 * math.log(opacity / FAINTEST), max(a * c - b * b, 1e-20)
            height, widest = math.sqrt(limit * a / determinant), -b * math.sqrt(limit / (c * determinant))
            for line in range(*_span(y - height, y + height, slots.shape[0])):
                top = line * TILE + 0.5 - y
                low, high = min(max(-widest, top), top + TILE - 1), min(max(widest, top), top + TILE - 1)
                left = x - (b * low + math.sqrt(max(a * limit - determinant * low * low, 0))) / a
                right = x - (b * high - math.sqrt(max(a * limit - determinant * high * high, 0))) / a
                for column in range(*_span(left, right, slots.shape[1])):
                    slot = slots[line, column]
                    if slot >= 0 and is_filling:
                        members[starts[slot + 1]] = row
                        starts[slot + 1] += 1
                    elif slot >= 0:
                        starts[slot + 2] += 1
        if not is_filling:
            for slot in range(count):
                starts[slot + 2] += starts[slot + 1]
            members = np.empty(starts[-1], np.int32)
    return starts, members


@_helper
def _span(low: float, high: float, tiles: int) -> tuple[int, int]:
    """The range of the tiles that have a pixel's centre between the two."""
    return int(max((low + 0.5) / TILE, 0)), int(min((high - 0.5) / TILE + 1, tiles))


@_helper
def _shape(footprints: np.ndarray, row: int) -> tuple[float32, ...]:
    values = footprints[row]
    return values[0], values[1], values[2], values[3], values[4], values[5]


@_helper
def _at(shape: tuple[float32, ...], left: float32, top: float32, pixel: int) -> tuple[float32, ...]:
    """A pixel's alpha, its offset from the footprint's centre, and that offset times the inverse covariance."""
    x, y, a, b, c, opacity = shape
    dx, dy = left - x + _COLUMN[pixel], top - y + _LINE[pixel]
    ex, ey = a * dx + b * dy, b * dx + c * dy
    # exp(-q / 2) is the 16th power of exp(-q / 32), for which a short series is enough.
    t = min(dx * ex + dy * ey, float32(16))
    value = _ONE + t * (float32(-1 / 32) + t * (float32(1 / 2048) + t * float32(-1 / 196608)))
    value *= value
    value *= value
    value *= value
    alpha = opacity * (value * value)
    return (min(alpha, DENSEST) if alpha >= FAINTEST else _ZERO), dx, dy, ex, ey


@_serial
def _blend_tile(footprints: np.ndarray, members: np.ndarray, left: float32, top: float32, out: np.ndarray) -> int:
    for pixel in range(4 * PIXELS):
        out[pixel] = pixel >= 3 * PIXELS
    for index, row in enumerate(members):
        shape, red, green, blue = _shape(footprints, row), footprints[row, 6], footprints[row, 7], footprints[row, 8]
        open_pixels = _ZERO
        for pixel in range(PIXELS):
            light = out[3 * PIXELS + pixel]
            weight = _at(shape, left, top, pixel)[0] * light
            out[pixel] += weight * red
            out[PIXELS + pixel] += weight * green
            out[2 * PIXELS + pixel] += weight * blue
            out[3 * PIXELS + pixel] = light - weight
            open_pixels += max(light - _HIDDEN, _ZERO)
        if open_pixels == 0:
            return index + 1
    return len(members)


@_threaded
def blend(
    footprints: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    corners: np.ndarray,
    threads: int,
    out: np.ndarray,
    used: np.ndarray,
) -> None:
    """Each tile's red, green, blue and the share of light that passes, and how much of its list that took."""
    for thread in numba.prange(threads):
        for tile in range(thread, len(corners), threads):  # in turns, since crowded tiles lie together
            own = members[starts[tile] : starts[tile + 1]]
            used[tile] = _blend_tile(footprints, own, corners[tile, 0], corners[tile, 1], out[tile])


@_serial
def _unblend_tile(
    footprints: np.ndarray,
    members: np.ndarray,
    left: float32,
    top: float32,
    image: np.ndarray,
    d_image: np.ndarray,
    state: np.ndarray,
    grad: np.ndarray,
) -> None:
    # `state` holds the gradient of the three colours, the light, and the loss's share in all that lies behind.
    for pixel in range(PIXELS):
        behind = _ZERO
        for at in range(pixel, 4 * PIXELS, PIXELS):
            state[at] = d_image[at]
            behind += d_image[at] * image[at]
        state[3 * PIXELS + pixel], state[4 * PIXELS + pixel] = _ONE, behind
    for row in members:
        shape, red, green, blue = _shape(footprints, row), footprints[row, 6], footprints[row, 7], footprints[row, 8]
        x = y = xx = xy = yy = fade = d_red = d_green = d_blue = pull = _ZERO
        for pixel in range(PIXELS):
            alpha, _, _, ex, ey = _at(shape, left, top, pixel)
            r, g, b, light = state[pixel], state[PIXELS + pixel], state[2 * PIXELS + pixel], state[3 * PIXELS + pixel]
            weight = alpha * light
            own = weight * (r * red + g * green + b * blue)
            behind = state[4 * PIXELS + pixel] - own
            state[3 * PIXELS + pixel], state[4 * PIXELS + pixel] = light - weight, behind
            change = own - behind * alpha / (_ONE - alpha) if alpha < DENSEST else _ZERO
            along_x, along_y = change * ex, change * ey
            x, y, fade, pull = x + along_x, y + along_y, fade + change, pull + abs(along_x) + abs(along_y)
            xx, xy, yy = xx + along_x * ex, xy + along_x * ey, yy + along_y * ey
            d_red, d_green, d_blue = d_red + weight * r, d_green + weight * g, d_blue + weight * b
        for column, value in enumerate((x, y, _HALF * xx, xy, _HALF * yy, fade, d_red, d_green, d_blue, pull)):
            grad[row, column] += value


@_threaded
def blend_backward(
    footprints: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    corners: np.ndarray,
    used: np.ndarray,
    image: np.ndarray,
    d_image: np.ndarray,
    states: np.ndarray,
    grad: np.ndarray,
) -> None:
    """Each thread adds to a `grad` of its own. The pull sums the size of every pixel's gradient by the centre."""
    for thread in numba.prange(len(grad)):
        for tile in range(thread, len(corners), len(grad)):
            own, left, top = members[starts[tile] : starts[tile] + used[tile]], corners[tile, 0], corners[tile, 1]
            _unblend_tile(footprints, own, left, top, image[tile], d_image[tile], states[thread], grad[thread])


@_serial
def surface_depth(
    footprints: np.ndarray, starts: np.ndarray, members: np.ndarray, corners: np.ndarray, level: np.ndarray
) -> np.ndarray:
    """The depth at which each pixel's light falls to its `level`. A mean would bridge the gaps between leaves."""
    depth, light = np.zeros_like(level), np.empty(PIXELS, float32)
    for tile in range(len(corners)):
        light[:] = 1
        for row in members[starts[tile] : starts[tile + 1]]:
            shape, left, top = _shape(footprints, row), corners[tile, 0], corners[tile, 1]
            centre, slope_x, slope_y = footprints[row, 9], footprints[row, 10], footprints[row, 11]
            for pixel in range(PIXELS):
                alpha, dx, dy, _, _ = _at(shape, left, top, pixel)
                if light[pixel] > level[tile, pixel]:
                    depth[tile, pixel] = centre + slope_x * dx + slope_y * dy
                light[pixel] *= _ONE - alpha
    return depth
