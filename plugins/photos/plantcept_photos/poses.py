"""Places frames and calibrates their lenses, by COLMAP's incremental mapper."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numba

from plantcept import PlantceptError
from plantcept.console import listed, log
from plantcept_photos import advice
from plantcept_photos.calibration import refined
from plantcept_photos.colmap import pycolmap
from plantcept_photos.frames import Frame
from plantcept_photos.matching import Effort, Features, choose_pairs, find_features, match
from plantcept_photos.sources import FEWEST_PHOTOS
from plantcept_photos.threaded import bar, for_photos
from plantcept_photos.turntable import Masks

_EFFORTS = Effort(size=1100, features=3000, partners=6), Effort(size=1600, features=6000, partners=12)
_USUAL_FOCAL = 0.9  # in longer sides
_FEWEST_MATCHES = 15
_ENOUGH, _LEAST = 0.95, 0.8  # shares of the frames: to try no harder, and to go on at all


def find_poses(frames: Sequence[Frame], masks: Masks, name: str) -> pycolmap.Reconstruction:
    """A model of nearly all the frames, from what their masks leave."""
    models = []
    for effort in _EFFORTS:
        models += _attempt(frames, masks, effort)
        model = max(models, key=pycolmap.Reconstruction.num_reg_images, default=pycolmap.Reconstruction())
        if model.num_reg_images() >= _ENOUGH * len(frames):
            break
    placed = {model.image(number).name for number in model.reg_image_ids()}
    missing = listed([frame.name for frame in frames if frame.name not in placed])
    if len(placed) < max(FEWEST_PHOTOS, _LEAST * len(frames)):
        raise PlantceptError(
            f"{name}: only {len(placed)} of {len(frames)} photos overlap enough to be placed"
            f"{f' (not {missing})' if placed else ''}. {advice.OVERLAP}. {advice.TURNTABLE}"
        )
    if missing:
        log.warning(f"{name}: could not place {missing}. {advice.OVERLAP}")
    return refined(model)


def _attempt(frames: Sequence[Frame], masks: Masks, effort: Effort) -> list[pycolmap.Reconstruction]:
    def features_of(number: int) -> Features:
        return find_features(frames[number], effort, masks.get(frames[number].name))

    features = list(for_photos(features_of, range(len(frames)), "finding features"))
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "matches.db")
        with pycolmap.Database.open(path) as database:
            _write_matches(database, _write_frames(database, frames, features), features, effort)
        with bar("placing", len(frames), "photo") as progress:
            models = pycolmap.incremental_mapping(
                path, scratch, scratch, _mapping(), "", lambda: progress.update(2 - progress.n), progress.update
            )
    return list(models.values())


def _write_frames(
    database: pycolmap.Database, frames: Sequence[Frame], features: Sequence[Features]
) -> list[pycolmap.Camera]:
    """Each frame's camera. Images are numbered from 1."""
    cameras: dict[tuple, pycolmap.Camera] = {}
    for frame, own in zip(frames, features, strict=True):
        if (key := (frame.lens, frame.size)) not in cameras:
            focal = frame.focal or _USUAL_FOCAL * max(frame.size)
            cameras[key] = pycolmap.Camera.create_from_model_name(0, "SIMPLE_RADIAL", focal, *frame.size)
            cameras[key].has_prior_focal_length = frame.focal is not None
            cameras[key].camera_id = database.write_camera(cameras[key])
        number = database.write_image(pycolmap.Image(name=frame.name, camera_id=cameras[key].camera_id))
        database.write_keypoints(number, own.pixels)
    return [cameras[frame.lens, frame.size] for frame in frames]


def _write_matches(
    database: pycolmap.Database, cameras: Sequence[pycolmap.Camera], features: Sequence[Features], effort: Effort
) -> None:
    pairs = choose_pairs(features, effort)
    options = pycolmap.TwoViewGeometryOptions()
    options.ransac.max_error, options.ransac.random_seed = 3.0, 0
    options.ransac.min_num_trials, options.ransac.max_num_trials = 30, 500

    def verified(first: int) -> list[tuple[int, int, pycolmap.TwoViewGeometry]]:
        found = []
        for second in (pair[1] for pair in pairs if pair[0] == first):
            if len(matches := match(features[first], features[second])) >= _FEWEST_MATCHES:
                views = cameras[first], features[first].pixels, cameras[second], features[second].pixels
                found.append((first + 1, second + 1, pycolmap.estimate_two_view_geometry(*views, matches, options)))
        return found

    for geometries in for_photos(verified, range(len(features)), "matching"):
        for geometry in geometries:
            database.write_two_view_geometry(*geometry)


def _mapping() -> pycolmap.IncrementalPipelineOptions:
    """Fewer and shorter adjustments than a city needs. A photo is placed only by points that others agree on."""
    return pycolmap.IncrementalPipelineOptions(
        triangulation={"ignore_two_view_tracks": False},
        num_threads=numba.config.NUMBA_NUM_THREADS,
        random_seed=0,
        extract_colors=False,
        max_num_models=3,
        init_num_trials=20,
        structure_less_registration_fallback=False,
        ba_global_frames_ratio=1.4,
        ba_global_points_ratio=1.4,
        ba_global_max_refinements=2,
        ba_global_max_num_iterations=30,
        ba_global_function_tolerance=1e-5,
        ba_local_max_refinements=1,
        ba_local_max_num_iterations=8,
        ba_local_function_tolerance=1e-3,
    )
