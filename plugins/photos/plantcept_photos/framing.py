"""Works out from placed cameras which way is up, and where the subject is."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from plantcept import PlantceptError
from plantcept.traits import frame
from plantcept_photos import advice
from plantcept_photos.scene import Camera, Similarity

_DIRECTIONS = 4000
_LEAST_SPREAD = 0.01  # of the lines of sight, as the mean squared sine of their angles to any one line
_WIDEST = 0.85  # of the way to the cameras
_CORE, _IN_VIEW = 0.6, 0.3  # the subject's matches lie this near its axis, and in this share of the frames
_NEIGHBOURS, _LONELY = 4, 0.08
_MARGIN = 1.12


def subject_frame(cameras: Sequence[Camera], points: np.ndarray, name: str) -> Similarity:
    """Into the frame of a `Scene`. The ball holds what the cameras frame, and what the matches show to stick out."""
    axes, positions = np.array([each.rotation for each in cameras]), np.array([each.position for each in cameras])
    across = np.eye(3) - axes[:, 2, :, None] * axes[:, 2, None, :]
    target = np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, positions))[0]
    depths = ((target - positions) * axes[:, 2]).sum(axis=1)
    if np.linalg.eigvalsh(across.mean(axis=0))[0] < _LEAST_SPREAD or np.median(depths) <= 0:
        raise PlantceptError(f"{name}: the photos do not go round one subject. {advice.ALL_ROUND}. {advice.TURNTABLE}")
    turn = frame(_up(axes, name))
    half_views = np.array([np.sort((each.width, each.height) / (2 * each.focal)) for each in cameras])
    narrow, wide = np.median(depths[:, None] * half_views.clip(max=_WIDEST), axis=0)

    local = (points - target) @ turn.T
    in_view = np.mean([camera.shows(points) for camera in cameras], axis=0)
    core = local[(np.hypot(*local[:, :2].T) < _CORE * wide) & (in_view > _IN_VIEW)]
    core = core[KDTree(core).query(core, [_NEIGHBOURS + 1])[0][:, 0] < _LONELY * wide]
    middle = np.array([0, 0, (core[:, 2].min(initial=-narrow) + core[:, 2].max(initial=narrow)) / 2])
    radius = max(wide, _MARGIN * np.linalg.norm(core - middle, axis=1).max(initial=0))
    return Similarity(turn, 1 / radius, -(turn @ target + middle) / radius)


def widest_gap(cameras: Sequence[Camera]) -> float:
    """In degrees round the subject, of cameras in the frame of a `Scene`."""
    azimuths = np.sort([np.degrees(np.arctan2(*camera.position[:2])) for camera in cameras])
    return float(np.diff(azimuths, append=azimuths[0] + 360).max())


def _up(axes: np.ndarray, name: str) -> np.ndarray:
    """One edge of each photo is level, whichever way the camera was held, and the tilt changes little in a round."""
    trials = np.random.default_rng(0).normal(size=(3, _DIRECTIONS))
    trials /= np.linalg.norm(trials, axis=0)
    slopes = axes @ trials
    best = (np.square(slopes[:, :2]).min(axis=1).mean(axis=0) + 0.1 * slopes[:, 2].var(axis=0)).argmin()
    level = axes[np.arange(len(axes)), np.abs(slopes[:, :2, best]).argmin(axis=1)]
    up = np.linalg.eigh(level.T @ level)[1][:, 0]
    # Photos are mostly upright, and mostly taken from above.
    vote = -(axes[:, 1] + 2 * axes[:, 2]).mean(axis=0) @ up
    if abs(vote) < 0.1:
        raise PlantceptError(
            f"{name}: the photos lie on their side, and nothing shows which way is up. Turn them upright"
        )
    return up * np.sign(vote)
