"""Draws a labelled cloud as a PNG, with no display and no GPU."""

from __future__ import annotations

import colorsys
import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from plantcept.cloud import Cloud
from plantcept.conventions import AXES, REMOVED, UNLABELLED
from plantcept.errors import PlantceptError
from plantcept.io.atomic import atomic_write
from plantcept.io.seal import blank_seal, seal

Color = tuple[int, int, int]

_PANEL = 640
_CANVAS = 2 * _PANEL  # drawn large and shrunk, for smooth edges
_DEPTH = 100 * _CANVAS
_LINE = 36
_AZIMUTH, _ELEVATION = math.radians(30), math.radians(30)
_MOST_POINTS = 300_000
_LARGEST_RADIUS = 16

_PAPER: Color = (232, 235, 239)
_INK: Color = (40, 44, 50)
_GREY: Color = (176, 176, 180)
_CLASS_COLORS: dict[str, Color] = {
    "leaf": (76, 170, 84),
    "plant": (76, 170, 84),
    "stem": (238, 160, 48),
    "berry": (222, 48, 62),
    "fruit": (222, 48, 62),
    "flower": (150, 98, 230),
    "background": (150, 138, 128),
    "ground": (150, 138, 128),
    "soil": (112, 78, 54),
    "pot": (204, 112, 72),
    "unlabelled": _GREY,
}


def save_picture(cloud: Cloud, path: str | Path) -> None:
    """Write a PNG with a panel each for the cloud's colour, classes and organs, as far as it has them."""
    shown = np.isfinite(cloud.coord).all(axis=1)
    if cloud.segment is not None:
        shown &= cloud.segment != REMOVED
    rows = np.flatnonzero(shown)
    if not len(rows):
        raise PlantceptError(f"{cloud.name} has no points to draw")
    if len(rows) > _MOST_POINTS:
        rows = rows[np.random.default_rng(0).random(len(rows)) < _MOST_POINTS / len(rows)]
    cloud = replace(cloud, normal=None, fields={})[rows]

    panels, legend = _panels(cloud)
    view = _project(cloud.coord, cloud.up or "+z")
    front = _splat(view)
    covered = front >= 0
    light = _light(np.where(covered, view[front, 2], 0), covered)[covered, None]
    painted, front = np.flatnonzero(covered), front[covered]

    font = ImageFont.load_default(20)
    width = _PANEL * len(panels)
    places = _legend_places([font.getlength(name) + 2 * _LINE for name, _ in legend], width)
    picture = Image.new("RGB", (width, _LINE + _PANEL + (places[-1][1] + _LINE if places else 0)), _PAPER)
    draw = ImageDraw.Draw(picture)
    for column, (title, colors) in enumerate(panels.items()):
        pixels = np.tile(np.array(_PAPER, np.uint8), (_CANVAS, _CANVAS, 1))
        pixels.reshape(-1, 3)[painted] = (colors.take(front, axis=0) * light).clip(0, 255)
        picture.paste(Image.fromarray(pixels).reduce(_CANVAS // _PANEL), (column * _PANEL, _LINE))
        draw.text(((column + 0.5) * _PANEL, 0.6 * _LINE), title, _INK, font, anchor="mm")
    for (name, color), (x, y) in zip(legend, places, strict=True):
        middle = _LINE + _PANEL + y + _LINE // 3
        draw.ellipse((x + 16, middle - 9, x + 34, middle + 9), color)
        draw.text((x + 42, middle), name, _INK, font, anchor="lm")
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", blank_seal())
    with atomic_write(Path(path)) as file:
        picture.save(file, "PNG", compress_level=3, pnginfo=notes)
        seal(file)


def _panels(cloud: Cloud) -> tuple[dict[str, np.ndarray], list[tuple[str, Color]]]:
    """Each panel's title and point colours in 0-255, and the legend of the classes."""
    panels, legend = {}, []
    if cloud.color is not None:
        panels["Colour"] = 255 * np.nan_to_num(cloud.color)
    if cloud.segment is not None:
        names = {UNLABELLED: "unlabelled"} | {each.id: each.name for each in cloud.classes}
        ids, index = np.unique(cloud.segment, return_inverse=True)
        for class_id in ids.tolist():
            name = names.get(class_id, f"class {class_id}")
            legend.append((name, _CLASS_COLORS.get(name) or _distinct_color(class_id)))
        panels["Classes"] = np.array([color for _, color in legend])[index]
    if cloud.instance is not None:
        counted = cloud.instance >= 0
        organ = cloud.instance[counted].astype(np.int64)
        if cloud.segment is not None:
            organ += cloud.segment[counted].astype(np.int64) << 32  # ids are unique only within a class
        organs, index = np.unique(organ, return_inverse=True)
        colors = np.full((len(cloud), 3), _GREY)
        colors[counted] = np.reshape([_distinct_color(rank) for rank in range(len(organs))], (-1, 3))[index]
        panels[f"Organs ({len(organs)})"] = colors
    return panels or {"Points": np.full((len(cloud), 3), _GREY)}, legend


def _distinct_color(number: int) -> Color:
    """Steps of the golden ratio keep any run of hues far apart."""
    hue = (0.55 + number * 0.618034) % 1
    red, green, blue = colorsys.hsv_to_rgb(hue, (0.62, 0.42, 0.76)[number % 3], (0.94, 0.78)[number % 2])
    return round(255 * red), round(255 * green), round(255 * blue)


def _legend_places(widths: list[float], page_width: int) -> list[tuple[int, int]]:
    """Where each entry starts, in centred lines."""
    lines: list[list[float]] = []
    for width in widths:
        if not lines or sum(lines[-1]) + width > page_width:
            lines.append([])
        lines[-1].append(width)
    return [
        (round((page_width - sum(line)) / 2 + sum(line[:entry])), number * _LINE)
        for number, line in enumerate(lines)
        for entry in range(len(line))
    ]


def _project(coord: np.ndarray, up_axis: str) -> np.ndarray:
    """Each point's column, row and distance, in canvas pixels, seen from the side and a little above."""
    up = np.array(AXES[up_axis])
    east = np.roll(np.abs(up), 1)
    right = math.cos(_AZIMUTH) * east + math.sin(_AZIMUTH) * np.cross(up, east)
    away = math.cos(_ELEVATION) * np.cross(up, right) - math.sin(_ELEVATION) * up
    view = (coord - np.median(coord, axis=0)) @ np.array([right, np.cross(away, right), away]).T
    # A few far strays are left outside the frame, so that they do not shrink the plant to a dot.
    low, high = np.quantile(view, [0.005, 0.995], axis=0, method="nearest")
    margin = (high - low).max() / 4
    framed = view[((view >= low - margin) & (view <= high + margin)).all(axis=1)]
    low, high = framed.min(axis=0), framed.max(axis=0)
    scale = 0.93 * _CANVAS / (max(*(high - low)[:2], (high - low)[2] * _CANVAS / _DEPTH) or 1)
    return (view - (low + high) / 2) * scale + [_CANVAS / 2, _CANVAS / 2, 0]


def _drawable(view: np.ndarray) -> np.ndarray:
    """The points inside the frame, one to a cubic pixel of the final picture, since more would not show."""
    cell = view + np.array([0, 0, _DEPTH / 2])
    limit = np.array([_CANVAS, _CANVAS, _DEPTH])
    inside = np.flatnonzero(((cell >= _LARGEST_RADIUS) & (cell < limit - _LARGEST_RADIUS)).all(axis=1))
    cells = np.ravel_multi_index(tuple(cell[inside].astype(np.intp).T // (_CANVAS // _PANEL)), tuple(limit))
    return inside[np.unique(cells, return_index=True)[1]]


def _splat(view: np.ndarray) -> np.ndarray:
    """For each pixel, the point whose disc is in front, or -1. Discs are wider where points are sparse."""
    drawn = _drawable(view)
    spacing, _ = KDTree(view[drawn], balanced_tree=False).query(
        view[drawn], k=[7], distance_upper_bound=2 * _LARGEST_RADIUS
    )
    radius = (0.72 * spacing[:, 0]).clip(1.5, _LARGEST_RADIUS)
    by_radius = radius.argsort(kind="stable")
    drawn, radius = drawn[by_radius], radius[by_radius]
    column, row, distance = view[drawn].T
    pixel = row.astype(np.intp) * _CANVAS + column.astype(np.intp)
    # Distance in the high bits and the point in the low ones, so that one minimum finds both.
    key = ((16 * distance).astype(np.int64) << 32) + drawn
    nearest = np.full(_CANVAS * _CANVAS, np.iinfo(np.int64).max)  # whose low bits are -1
    for down, across in product(range(-_LARGEST_RADIUS, _LARGEST_RADIUS + 1), repeat=2):
        off_centre = math.hypot(down, across)
        reaching = slice(radius.searchsorted(off_centre), None)
        cone = round(16 * off_centre) << 32  # neighbours meet halfway instead of overlapping
        np.minimum.at(nearest, pixel[reaching] + (down * _CANVAS + across), key[reaching] + cone)
    return nearest.astype(np.int32).reshape(_CANVAS, _CANVAS)


def _light(distance: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """Darken what lies behind its surroundings: a narrow window draws outlines, a wide one soft shadows."""
    distance, weight = distance.astype(np.float32), covered.astype(np.float32)
    light = np.full_like(distance, 1.05)
    for window, strength in ((9, 0.2), (31, 0.2), (121, 0.2)):
        surroundings = uniform_filter(distance, window) / np.maximum(uniform_filter(weight, window), 1e-6)
        light *= 1 - strength * np.tanh((distance - surroundings) / (window + 10)).clip(-0.3, 1)
    return light
