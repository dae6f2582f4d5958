"""Searches that measure every point of a cloud. Points are float64, as on the host, so the rows are the same.

Queries run along a tile's last axis, which gives each its own thread.
"""

from __future__ import annotations

import triton
import triton.language as tl

_FAR = tl.constexpr(float("inf"))
_NO_ROW = tl.constexpr(2**31 - 1)


@triton.jit
def _position(coord: tl.tensor, row: tl.tensor, is_row: tl.tensor) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    own = coord + 3 * row
    return tl.load(own, is_row, 0.0), tl.load(own + 1, is_row, 0.0), tl.load(own + 2, is_row, 0.0)


@triton.jit
def _squared(coord: tl.tensor, row: tl.tensor, stop: tl.tensor, x: tl.tensor, y: tl.tensor, z: tl.tensor) -> tl.tensor:
    own_x, own_y, own_z = _position(coord, row, row < stop)
    dx, dy, dz = own_x - x, own_y - y, own_z - z
    return tl.where(row < stop, dx * dx + dy * dy + dz * dz, _FAR)


@triton.jit
def _span(offset: tl.tensor, cloud: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    return tl.load(offset + cloud - 1, cloud > 0, 0).to(tl.int32), tl.load(offset + cloud).to(tl.int32)


@triton.jit
def _own_queries(offset: tl.tensor, clouds: tl.tensor, QUERIES: tl.constexpr) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """This program's cloud, its queries, and which of them exist. Each cloud begins a new program."""
    cloud, first, stop, before = 0, 0, 0, tl.program_id(0)
    for other in range(clouds):
        start, end = _span(offset, other)
        if before >= 0:
            cloud, first, stop = other, start + before * QUERIES, end
        before -= tl.cdiv(end - start, QUERIES)
    query = first + tl.arange(0, QUERIES)[None, :]
    return cloud, query, query < stop


@triton.jit
def _least(values: tl.tensor, labels: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """For each query, its least value and the lowest label that has it."""
    least = tl.min(values, 0, keep_dims=True)
    return least, tl.min(tl.where(values == least, labels, _NO_ROW), 0, keep_dims=True)


@triton.jit(do_not_specialize=["clouds", "count"])
def nearest(
    coord: tl.tensor, offset: tl.tensor, centres: tl.tensor, centre_offset: tl.tensor, out: tl.tensor,
    clouds: tl.tensor, count: tl.tensor, QUERIES: tl.constexpr, POINTS: tl.constexpr, SLOTS: tl.constexpr,
) -> None:  # fmt: skip
    """Each query keeps its `count` best so far, and swaps the worst of them for any point that is nearer."""
    cloud, query, is_query = _own_queries(centre_offset, clouds, QUERIES)
    start, stop = _span(offset, cloud)
    x, y, z = _position(centres, query, is_query)
    slot = tl.arange(0, SLOTS)[:, None]
    kept = tl.where(is_query & (slot < count), _FAR, -1.0).to(tl.float64)  # nothing is nearer than -1
    kept_row = tl.zeros((SLOTS, QUERIES), tl.int32) + start
    worst = tl.max(kept, 0, keep_dims=True)
    for first in range(start, stop, POINTS):
        row = first + tl.arange(0, POINTS)[:, None]
        squared = _squared(coord, row, stop, x, y, z)
        while tl.max((squared < worst).to(tl.int32)) > 0:
            least, best = _least(squared, row)
            is_swapped = (least < worst) & (slot == tl.max(tl.where(kept == worst, slot, 0), 0, keep_dims=True))
            kept, kept_row = tl.where(is_swapped, least, kept), tl.where(is_swapped, best, kept_row)
            squared, worst = tl.where(row == best, _FAR, squared), tl.max(kept, 0, keep_dims=True)

    kept = tl.where(slot < count, kept, _FAR)
    _, padding = _least(kept, kept_row)
    for place in range(count):
        least, best = _least(kept, kept_row)
        tl.store(out + query.to(tl.int64) * count + place, tl.where(least < _FAR, best, padding), is_query)
        kept = tl.where(kept_row == best, _FAR, kept)


@triton.jit(do_not_specialize=["clouds", "count"])
def within(
    coord: tl.tensor, offset: tl.tensor, centres: tl.tensor, centre_offset: tl.tensor, out: tl.tensor,
    clouds: tl.tensor, count: tl.tensor, reach: tl.tensor, QUERIES: tl.constexpr, POINTS: tl.constexpr,
) -> None:  # fmt: skip
    """Rows are met in order, so the first in a ball are its lowest. `reach` points to the squared radius."""
    cloud, query, is_query = _own_queries(centre_offset, clouds, QUERIES)
    start, stop = _span(offset, cloud)
    x, y, z = _position(centres, query, is_query)
    own, limit, first = out + query.to(tl.int64) * count, tl.load(reach), start
    members = tl.where(is_query, 0, count)
    closest, padding = tl.full((1, QUERIES), _FAR, tl.float64), tl.zeros((1, QUERIES), tl.int32) + start
    while (first < stop) & (tl.min(members) < count):
        row = first + tl.arange(0, POINTS)[:, None]
        squared = _squared(coord, row, stop, x, y, z)
        is_inside = (squared <= limit) & (row < stop)
        place = members + tl.cumsum(is_inside.to(tl.int32), 0) - 1
        tl.store(own + place, tl.broadcast_to(row, (POINTS, QUERIES)), is_inside & (place < count))
        members += tl.sum(is_inside.to(tl.int32), 0, keep_dims=True)
        # With all members at one distance, the closest row is the first member, or else the nearest point.
        least, best = _least(tl.where(is_inside, 0.0, squared), row)
        closest, padding = tl.minimum(least, closest), tl.where(least < closest, best, padding)
        first += POINTS
    for spare in range(count):
        tl.store(own + spare, padding, spare >= members)


@triton.jit
def _widest(
    coord: tl.tensor, gaps: tl.tensor, start: tl.tensor, stop: tl.tensor, x: tl.tensor, y: tl.tensor, z: tl.tensor,
    POINTS: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:  # fmt: skip
    """The greatest squared distance from a place, and its row. With `gaps`, from the nearest of all places so far."""
    widest, holder = tl.full((POINTS,), -1.0, tl.float64), tl.zeros((POINTS,), tl.int32) + start
    for first in range(start, stop, POINTS):
        row = first + tl.arange(0, POINTS)
        gap = _squared(coord, row, stop, x, y, z)
        if gaps is not None:
            gap = tl.minimum(gap, tl.load(gaps + row, row < stop, 0.0))
            tl.store(gaps + row, gap, row < stop)
        is_wider = (gap > widest) & (row < stop)
        widest, holder = tl.where(is_wider, gap, widest), tl.where(is_wider, row, holder)
    tl.debug_barrier()  # the next call may read a gap in another thread
    greatest = tl.max(widest)
    return greatest, tl.min(tl.where(widest == greatest, holder, _NO_ROW))


@triton.jit
def farthest(
    coord: tl.tensor, offset: tl.tensor, gaps: tl.tensor, out: tl.tensor, out_offset: tl.tensor, POINTS: tl.constexpr
) -> None:
    """A program samples one cloud. `gaps` must be infinite; places that only duplicates could fill become -1."""
    start, stop = _span(offset, tl.program_id(0))
    first_place, last_place = _span(out_offset, tl.program_id(0))
    x, y, z = tl.zeros((), tl.float64), tl.zeros((), tl.float64), tl.zeros((), tl.float64)
    for first in range(start, stop, POINTS):
        row = first + tl.arange(0, POINTS)
        xs, ys, zs = _position(coord, row, row < stop)
        x, y, z = x + tl.sum(xs) / (stop - start), y + tl.sum(ys) / (stop - start), z + tl.sum(zs) / (stop - start)
    taken = start
    for _ in range(3):  # from the centroid to an end of the longest chord
        taken = _widest(coord, None, start, stop, x, y, z, POINTS)[1]
        x, y, z = _position(coord, taken, taken < stop)
    gap = tl.full((), _FAR, tl.float64)
    for place in range(first_place, last_place):
        tl.store(out + place, tl.where(gap > 0, taken, -1))
        gap, taken = _widest(coord, gaps, start, stop, x, y, z, POINTS)
        x, y, z = _position(coord, taken, taken < stop)
