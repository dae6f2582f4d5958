"""A plant as it is seen from above. Each organ is filled to its own outline, so the point density does not matter."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt, gaussian_filter
from scipy.spatial import QhullError

from plantcept.data.frames import upright_frame
from plantcept.errors import PlantceptError
from plantcept.graph.plant_graph import Axis
from plantcept.labels.kinds import LIVING, STALKS
from plantcept.shapes.edges import Sampling
from plantcept.shapes.outline import region_area
from plantcept.traits.blades.initial_surface import sensor_noise
from plantcept.traits.specimen import Organ

_PIXELS = 256  # across the plant
_MARGIN = 16  # pixels around it, for edges that lie beyond the points
_DISC = 1.3  # the radius of the disc that traces an outline, in distances to the sixth nearest point
_HOLE = 2.0  # and of the smallest hole, in those radii
_FEWEST_POINTS = 10


@dataclass(frozen=True)
class Silhouette:
    """The middle of the pixel (i, j) of `covered` is at `corner + [i, j] @ steps`."""

    covered: np.ndarray
    corner: np.ndarray
    steps: np.ndarray

    @property
    def area(self) -> float:
        return float(self.covered.sum() * (self.steps[0] @ self.steps[0]))


def silhouette_of(whole: Organ) -> Silhouette:
    """Use as `plant.whole.fit(silhouette_of)`. It lies at the level of the plant's base."""
    whole.require(_FEWEST_POINTS)
    plant = whole.plant
    # The pixels turn with the plant, so that its azimuth changes nothing.
    level = upright_frame(whole.points - whole.points.mean(axis=0), np.eye(3)[2])[:2]
    flat = whole.points @ level.T
    pixel = np.ptp(flat, axis=0).max() / _PIXELS
    if pixel == 0:
        raise PlantceptError("the points lie on a vertical line")
    low = flat.min(axis=0) - _MARGIN * pixel
    covered = np.zeros(np.rint(np.ptp(flat, axis=0) / pixel).astype(int) + 2 * _MARGIN, bool)

    noise = 0.0
    with suppress(Exception):  # the leaves' own traits report it
        noise = whole.fit(sensor_noise).sampling.noise if plant.blades else 0.0
    for kind in sorted((plant.kinds & {*LIVING} or plant.kinds - {"ground"}) - {*STALKS}):
        for organ in plant.blades if kind == "leaf" else plant.organs(kind):
            _fill(covered, organ, (organ.points @ level.T - low) / pixel, pixel, noise)
    for axis in plant.graph.axes:
        if axis.is_seen.any():
            _trace(covered, axis, level, low, pixel)
    return Silhouette(covered, low @ level + [0, 0, plant.base[2]], level * pixel)


def _fill(covered: np.ndarray, organ: Organ, flat: np.ndarray, pixel: float, noise: float) -> None:
    """Cover as many pixels as the organ's area, which allows for its true edge, from the inside of its outline out."""
    reach = organ.spacing[:, 1] / pixel
    disc = _DISC * np.maximum(reach, np.median(reach))
    sampling = Sampling(noise / pixel, Sampling.judged(0.0, organ.closeness).randomness)
    try:
        area, rim = region_area(flat, disc, sampling)
    except QhullError:  # it is seen edge on
        return
    margin = 3 + np.median(reach)
    low = np.maximum(flat.min(axis=0) - margin, 0).astype(int)
    window = covered[tuple(map(slice, low, np.maximum(flat.max(axis=0) + margin, 0).astype(int) + 1))]
    if window.size == 0:
        return
    picture = Image.new("L", window.shape[::-1])
    ImageDraw.Draw(picture).polygon(np.rint(flat[rim] - low)[:, ::-1].ravel().tolist(), fill=1)
    depth = gaussian_filter(np.asarray(picture, float), 1 + np.median(reach) / 4, mode="constant")
    own = np.zeros(window.shape, bool)
    own.flat[np.argsort(-depth, axis=None, kind="stable")[: round(area)]] = True
    if organ.id is None or organ.plant.caution(organ.kind):  # several organs as one, which may enclose bare ground
        own &= ~_holes(own, flat - low, _HOLE * float(np.median(disc)))
    window |= own


def _holes(region: np.ndarray, flat: np.ndarray, radius: float) -> np.ndarray:
    """What a disc that holds no point can cover, from a place inside the region."""
    is_empty = np.ones(region.shape, bool)
    is_empty[tuple(np.rint(flat).astype(int).clip(0, np.array(region.shape) - 1).T)] = False
    middles = region & (distance_transform_edt(is_empty) > max(radius, 2))
    return distance_transform_edt(~middles) < max(radius, 2) * 0.9 if middles.any() else middles


def _trace(covered: np.ndarray, axis: Axis, level: np.ndarray, low: np.ndarray, pixel: float) -> None:
    """Cover the pixels under the seen stretches of a tube. Its few points would show only part of its width."""
    stride = max(float(np.median(axis.radii)) / 2, pixel / 4)
    places = np.linspace(0, axis.curve.length, min(int(axis.curve.length / stride), 2_000) + 2)
    places = places[np.interp(places, axis.curve.places, axis.is_seen) > 0]
    centres, radii = (axis.curve.at(places) @ level.T - low) / pixel, axis.radius(places) / pixel
    reach = int(radii.max(initial=0) + 0.5)
    span = np.arange(-reach, reach + 1)
    pixels = np.rint(centres).astype(int)[:, None] + np.stack(np.meshgrid(span, span), axis=-1).reshape(-1, 2)
    pixels = pixels[((pixels - centres[:, None]) ** 2).sum(axis=2) <= radii[:, None] ** 2]
    covered[tuple(pixels[((pixels >= 0) & (pixels < covered.shape)).all(axis=1)].T)] = True
