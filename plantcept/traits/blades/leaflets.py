"""Splits a leaf of three leaflets, such as a strawberry's."""

from __future__ import annotations

import numpy as np

from plantcept.traits.blades.charts import planar_chart
from plantcept.traits.shapes.curve import norms, unit
from plantcept.traits.shapes.sheet import Sheet
from plantcept.traits.specimen import Organ

_SAMPLE = 1_000
_SECTORS = 36
_HUBS = 4  # places where a stalk touches the leaf that are tried as the end of its petiole


def three_leaflets(leaf: Organ) -> tuple[np.ndarray, list[np.ndarray]] | None:
    """Where the leaflets meet, and the rows of each with the middle one first. None for any other leaf."""
    sample = leaf.points[:_SAMPLE]
    if leaf.plant.leaf_instance == "leaflet" or len(sample) < 45:
        return None
    remoteness = norms(sample - sample.mean(axis=0))
    inner = sample[remoteness < 0.55 * remoteness.max()]
    gaps = leaf.plant.gap_to_stalks(inner)
    best, found = 0.0, None
    for _ in range(_HUBS):
        if gaps.min(initial=np.inf) > 0.25 * remoteness.max():
            break
        hub = inner[gaps.argmin()]
        gaps[norms(inner - hub) < 0.2 * remoteness.max()] = np.inf
        likeness, sectors = _lobes(leaf.points - hub)
        if likeness > best:
            best, found = likeness, (hub, sectors)
    return found and (found[0], _sorted_out(leaf.points, *found))


def _lobes(rays: np.ndarray) -> tuple[float, np.ndarray]:
    """How much the rays look like three equal lobes in a fan (0 for not at all), and each one's lobe."""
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
    is_fan = notch[second] > 0.1 and min(peaks) > 0.65 and shares.min() > 0.12 and profile[0] < 0.4
    return is_fan * (min(peaks) + min(notch[second], 0.2) - profile[0]), lobe


def _sorted_out(points: np.ndarray, hub: np.ndarray, lobe: np.ndarray) -> list[np.ndarray]:
    """Leaflets overlap at their bases, so a point near a cut goes to the leaflet whose surface it is on."""
    rays = unit(points - hub)
    axes = unit(np.array([(points - hub)[lobe == each].mean(axis=0) for each in range(3)]))
    bearing = np.degrees(np.arccos((rays @ axes.T).clip(-1, 1)))
    misfit = np.empty(bearing.shape)
    for each in range(3):
        own = points[(lobe == each) & (bearing[:, each] + 8 < np.delete(bearing, each, axis=1).min(axis=1))]
        sheet = Sheet(own, planar_chart(own, hub, hub + axes[each])[0])
        misfit[:, each] = sheet.distance(points) / (sheet.roughness + 1e-300)
    lobe = (misfit + bearing / 15 + (bearing > 70) * 1e3).argmin(axis=1)
    return [np.flatnonzero(lobe == each) for each in (1, 0, 2)]
