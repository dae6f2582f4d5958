"""Splits a leaf of three leaflets, such as a strawberry's."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from plantcept.ops.geometry.columns import norms
from plantcept.ops.search.farthest import farthest_rows
from plantcept.shapes.curve import principal_axes, unit
from plantcept.shapes.sheet import Sheet
from plantcept.traits.blades.charts import planar_chart

if TYPE_CHECKING:
    from plantcept.traits.specimen import Organ, Specimen

_SAMPLE = 1_000
_OVERLAP = 70.0  # no leaflet reaches farther round the hub from its own axis, in degrees
_SECTORS = 36
_HUBS = 4  # places where a stalk touches the leaf that are tried as the end of its petiole


class Fan(NamedTuple):
    hub: np.ndarray  # where the leaflets meet
    axes: np.ndarray  # a unit vector along each, the middle one first
    likeness: float
    is_clear: bool  # enough to be believed on a plant whose other leaves are simple


def fan_of(leaf: Organ) -> Fan | None:
    """The three leaflets that a leaf seems to have, if it does."""
    sample = leaf.points[:_SAMPLE]
    if leaf.plant.leaf_instance == "leaflet" or len(sample) < 45:
        return None
    spread = np.linalg.eigvalsh(np.cov(sample.T))
    if spread[1] <= 0.25 * spread[2]:
        return None
    fans = [fan for hub in _contacts(sample, leaf.plant) if (fan := _fan_about(hub, sample))]
    if fans:
        return max(fans, key=lambda fan: fan.likeness)
    fan = _fan_about(_between_tips(sample), sample)
    return fan and fan._replace(is_clear=False)


def _contacts(points: np.ndarray, plant: Specimen) -> list[np.ndarray]:
    """Where stalks come to the middle of the leaf. Any but its petiole are only passing."""
    remoteness = norms(points - points.mean(axis=0))
    radius, inner = remoteness.max(), points[remoteness < 0.65 * remoteness.max()]
    gaps = plant.gap_to_stalks(inner)
    hubs: list[np.ndarray] = []
    while len(hubs) < _HUBS and gaps.min(initial=np.inf) < 0.25 * radius:
        touch = inner[gaps.argmin()]
        gaps[norms(inner - touch) < 0.25 * radius] = np.inf
        stalk = plant.stalk_near(touch, 400)
        stalk = stalk[norms(stalk - stalk[0]) <= 0.3 * radius]
        middle, axis = stalk.mean(axis=0), principal_axes(stalk)[0]
        axis = axis * np.sign((touch - middle) @ axis)
        end = middle + axis * ((stalk - middle) @ axis).max()
        hubs.append(end if norms(points - end).min() < 0.08 * radius else touch)
    return hubs


def _between_tips(points: np.ndarray) -> np.ndarray:
    """For a leaf whose petiole was not seen: the point that is most nearly as far from each of three tips."""
    tips = points[farthest_rows(points, 3, int(norms(points - points.mean(axis=0)).argmax()))]
    return points[norms(points[:, None] - tips).std(axis=1).argmin()]


def _fan_about(hub: np.ndarray, points: np.ndarray) -> Fan | None:
    """How far the leaf reaches in each direction from its hub has three like peaks, and a gap behind them."""
    rays = points - hub
    reach = norms(rays)
    far = unit(rays[reach > 0.6 * reach.max()])
    axes = np.linalg.eigh(np.cov(far.T) + 1e-9 * np.eye(3))[1] if len(far) > 3 else np.eye(3)
    turn = np.arctan2(rays @ axes[:, 1], rays @ axes[:, 2]) / (2 * np.pi) % 1 * _SECTORS
    profile = np.zeros(_SECTORS)
    np.maximum.at(profile, turn.astype(int) % _SECTORS, reach / reach.max())
    profile = np.maximum(profile, np.minimum(np.roll(profile, 1), np.roll(profile, -1)) * (len(rays) < 600))
    back = int((profile + np.roll(profile, 1) + np.roll(profile, -1)).argmin())
    profile, turn = np.roll(profile, -back), (turn - back) % _SECTORS
    notch = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]) - profile
    first = int(notch.argmax())
    second = int(np.where(np.abs(np.arange(_SECTORS) - first) > 4, notch, -1).argmax())
    cuts = np.sort([first, second])
    lobe = np.searchsorted(cuts + 0.5, turn)
    peaks = [part.max(initial=0) for part in np.split(profile, cuts)]
    shares = np.bincount(lobe, minlength=3) / len(lobe)
    if notch[second] < 0.1 or min(peaks) < 0.7 or shares.min() < 0.14 or profile[0] > 0.4:
        return None
    axes = unit(np.array([rays[lobe == each].mean(axis=0) for each in (1, 0, 2)]))
    is_clear = notch[second] > 0.3 and shares.min() > 0.22 and profile[0] < 0.2
    return Fan(hub, axes, min(peaks) + min(notch[second], 0.2) - profile[0], is_clear)


def leaflet_rows(points: np.ndarray, fan: Fan) -> list[np.ndarray]:
    """Leaflets overlap at their bases, so a point near a cut goes to the leaflet whose surface it is on."""
    hub, axes = fan.hub, fan.axes
    rays = unit(points - hub)
    bearing = np.degrees(np.arccos((rays @ axes.T).clip(-1, 1)))
    # Far from the hub they lie apart, and direction alone decides.
    turning = bearing * (norms(points - hub) / norms(points - hub).max())[:, None] ** 2 / 2.5
    misfit = np.empty(bearing.shape)
    nearest = np.sort(bearing, axis=1)
    lobe = np.where(nearest[:, 0] + 8 < nearest[:, 1], bearing.argmin(axis=1), -1)
    for _ in range(2):
        for each in range(3):
            own = points[lobe == each][:_SAMPLE]
            sheet = Sheet(own, planar_chart(own, hub, hub + axes[each]))
            misfit[:, each] = sheet.distance(points) / (sheet.roughness + 1e-300)
        lobe = (misfit + turning + (bearing > _OVERLAP) * 1e3).argmin(axis=1)
    return [np.flatnonzero(lobe == each) for each in range(3)]
