"""Finds the ground, floor or table that a plant stands on, by RANSAC, and tells it from a leaf or a rosette."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.sample import Frame, Sample
from plantcept.cleaning.sheet import Sheet
from plantcept.data.frames import upright_frame
from plantcept.ops.clustering.components import connected_pieces

_TRIALS = 100
_PLANES = 3  # that are looked at closely
_STEEPEST = np.cos(np.radians(40))  # from an up that is known
_PARALLEL = 0.8  # the cosine between a point's normal and a plane's
_FEWEST_POINTS, _LEAST_SHARE = 50, 0.03
_CELL = 1.7  # spacings
_FULL = 0.9  # of its convex outline, with what the plant may hide
_NARROWEST = 0.4  # width over length
_GREENER = 0.15


def find_ground(sample: Sample, up: np.ndarray | None) -> Sheet | None:
    """A broad, unbroken sheet with a plant standing well inside it, and little under it."""
    for sheet in level_sheets(sample, up):
        for side in (sheet, sheet.flipped()) if up is None else (sheet,):
            if _bears_a_plant(sample, side):
                return side
    return None


def level_sheets(sample: Sample, up: np.ndarray | None) -> list[Sheet]:
    """The largest sheets that fill their outlines, facing about `up` if that is known."""
    points, normals = sample.points, sample.normals
    sheets: list[Sheet] = []
    trials = np.flatnonzero(np.abs(normals @ up) > _STEEPEST)[:_TRIALS] if up is not None else slice(_TRIALS)
    inliers = _inliers(sample, points[trials], normals[trials])
    for _ in range(_PLANES if len(inliers) else 0):
        own = inliers[np.count_nonzero(inliers, axis=1).argmax()]
        for _ in range(3):
            if np.count_nonzero(own) < max(_FEWEST_POINTS, _LEAST_SHARE * len(sample)) / 2:
                return sheets
            inliers = inliers & ~own
            centre = points[own].mean(axis=0)
            normal = np.linalg.eigh(np.cov(points[own].T))[1][:, 0]
            own = _inliers(sample, centre[None], normal[None])[0]
        if own.any():
            normal *= -1 if up is not None and normal @ up < 0 else 1
            frame = Frame(centre, upright_frame(points[own] - centre, normal))
            sheet = Sheet.flat(frame, points[own], sample.spacing)
            sheets += filter(None, [_grown(sample, sheet)])
    return sheets


def _inliers(sample: Sample, centres: np.ndarray, normals: np.ndarray) -> np.ndarray:
    offsets = normals @ sample.points.T - (normals * centres).sum(axis=1, keepdims=True)
    return (np.abs(offsets) < sample.spacing) & (np.abs(normals @ sample.normals.T) > _PARALLEL)


def _grown(sample: Sample, sheet: Sheet) -> Sheet | None:
    """The plane, bent to the connected surface that it meets; None if that is small or ragged."""
    points, is_level = sample.points, np.abs(sample.normals @ sheet.frame.up) > 0.6
    for _ in range(2):
        is_on = np.abs(sheet.height(points)) <= 1.5 * sheet.tolerance
        if not is_on.any():
            return None
        piece = sample.pieces(is_on)
        sizes = np.bincount(piece[is_on])
        is_on &= np.isin(piece, np.flatnonzero(sizes >= sizes.max() / 4))
        if np.count_nonzero(is_on) < max(_FEWEST_POINTS, _LEAST_SHARE * len(sample)):
            return None
        middle = points[is_on].mean(axis=0)
        sheet = Sheet.flat(Frame(middle, sheet.frame.axes), points[is_on], max(sheet.tolerance, sample.spacing))
        if np.count_nonzero(is_on) * sample.spacing**2 < 0.4 * sheet.radius**2:
            return None  # a sliver, or scattered
        sheet = sheet.fitted(points[is_level & (sheet.outside(points) < sheet.radius / 2)], sample.spacing / 2)
    is_broad = sheet.half_width > max(_NARROWEST * sheet.radius, 3 * sample.spacing)
    return sheet if is_broad and _fill(sample, sheet, np.inf) >= _FULL else None


def _fill(sample: Sample, sheet: Sheet, thickness: float) -> float:
    """The share of the outline that points within `thickness` of the sheet cover or enclose."""
    edge = _CELL * sample.spacing
    across = int(2 * sheet.radius / edge) + 2
    middles = (np.indices((across, across)).reshape(2, -1).T + 0.5) * edge - sheet.radius
    is_within = sheet.outside(sheet.frame.placed(np.c_[middles, np.zeros(len(middles))])) < 0
    points = sample.points[(sheet.outside(sample.points) <= 0) & (np.abs(sheet.height(sample.points)) <= thickness)]
    cells = ((sheet.frame.local(points)[:, :2] + sheet.radius) / edge).astype(int).clip(0, across - 1)
    is_covered = np.zeros((across, across), bool)
    is_covered[tuple(cells.T)] = True
    return float(_without_holes(is_covered).ravel()[is_within].mean())


def _without_holes(is_covered: np.ndarray) -> np.ndarray:
    """All the cells that cannot be reached from outside by way of uncovered ones."""
    is_open = np.pad(~is_covered, 1, constant_values=True)
    before = (np.arange(is_open.size)[:, None] - [1, is_open.shape[1]]).clip(0)
    piece = connected_pieces(before, is_open.reshape(-1, 1) & is_open.ravel()[before])
    return piece.reshape(is_open.shape)[1:-1, 1:-1] > 0


def _bears_a_plant(sample: Sample, sheet: Sheet) -> bool:
    """A leaf is joined to its plant at its edge, and an upturned rosette is ragged or bears only a bare stalk."""
    points, margin = sample.points, 1.5 * sheet.tolerance
    height, outside = sheet.height(points), sheet.outside(points)
    is_above, is_beside = height > margin, outside > 2 * sample.spacing
    is_own = (np.abs(height) <= margin) & ~is_beside
    above, own = np.count_nonzero(is_above), np.count_nonzero(is_own)
    beside, under = np.count_nonzero(~is_above & is_beside), np.count_nonzero((height < -margin) & ~is_beside)
    if min(above, own) < 8 or beside > 0.3 * above + 0.05 * own or under > 0.6 * own:
        return False
    sheet_green, plant_green = np.median(sample.greenness[is_own]), np.quantile(sample.greenness[is_above], 0.8)
    is_greener = plant_green > sheet_green + _GREENER and sheet_green < _GREENER
    if sheet_green > _GREENER and abs(plant_green - sheet_green) < sheet_green / 2:
        return False
    # Colour that tells the two apart makes up for a rougher and more hidden sheet.
    roughest, least_seen = (0.115, 0.5) if is_greener else (0.065, 0.93)
    if sheet.tolerance > roughest * sheet.radius or _fill(sample, sheet, sheet.tolerance) < least_seen:
        return False
    piece = sample.pieces(is_above)
    sizes = np.bincount(piece[is_above])
    # The plant may be in many pieces, or be one among other things.
    largest = np.argsort(-sizes, kind="stable")[:3, None]
    for numbers in (np.flatnonzero(sizes >= max(5, above / 50)), *largest):
        if len(rows := np.flatnonzero(np.isin(piece, numbers) & is_above)) < max(8, above / 10):
            continue
        lowest = height[rows].min()
        foot = rows[height[rows] <= lowest + 1.5 * sample.spacing]
        stands = lowest - margin < max(0.4 * height[rows].max(), 2 * sample.spacing)
        is_inland = np.quantile(outside[foot], 0.3) < -0.35 * sheet.half_width
        is_over = sheet.outside(points[rows].mean(axis=0)[None])[0] < -0.2 * sheet.half_width
        is_other_face = len(rows) > 0.7 * own and height[rows].max() < 0.35 * sheet.half_width  # of a thick leaf
        if stands and is_inland and is_over and (is_greener or (_is_leafy(points[rows], sheet) and not is_other_face)):
            return True
    return False


def _is_leafy(points: np.ndarray, sheet: Sheet) -> bool:
    """A fan or a bush, and no stalk or stub."""
    thickness, width, length = np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(points.T))))
    is_fan = width > max(2 * thickness, 0.15 * length)
    return bool(is_fan or width > max(0.3 * length, 0.06 * sheet.half_width))
