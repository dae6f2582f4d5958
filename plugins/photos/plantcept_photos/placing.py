"""From photos, a video or a COLMAP project to a `Scene`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept import PlantceptError
from plantcept.console import log
from plantcept.io import atomic_folder
from plantcept_photos import advice
from plantcept_photos.colmap import pycolmap
from plantcept_photos.frames import Frame, read_frames
from plantcept_photos.framing import subject_frame, widest_gap
from plantcept_photos.lenses import Lens
from plantcept_photos.poses import find_poses
from plantcept_photos.projects import frames_of, read_model
from plantcept_photos.scene import Photo, Scene
from plantcept_photos.sources import FEWEST_PHOTOS, Source, find_sources
from plantcept_photos.threaded import for_photos
from plantcept_photos.turntable import Masks, moving_masks
from plantcept_photos.work import work_folder

_NOTABLE_GAP, _WIDEST_GAP = 75, 150  # degrees


def place(photos: str | Path, work: str | Path) -> Scene:
    """The scene of one plant's photos, video or COLMAP project. Poses are kept in `work`, and used again."""
    source, *others = find_sources(Path(photos))
    if others:
        raise PlantceptError(f"{photos} holds {len(others) + 1} captures, not one")
    return scene_of(source, work_folder(Path(work), source))


def scene_of(source: Source, folder: Path) -> Scene:
    """`folder` belongs to these very photos."""
    if source.masks:
        log.info(f"{source.name}: {len(source.masks)} of {len(source.photos)} photos have masks")
    if source.model:
        model = read_model(source.model)
        scene = _scene(model, frames_of(model, source), {}, source.name)
    else:
        frames, kept = read_frames(source), folder / "poses"
        if len(frames) < FEWEST_PHOTOS:
            too_few = f"too few photos: {len(frames)} usable, and {FEWEST_PHOTOS} are needed"
            raise PlantceptError(f"{source.name}: {too_few}. {advice.ALL_ROUND}")
        if not kept.exists():
            masks = moving_masks(frames)
            model = find_poses(frames, masks, source.name)
            with atomic_folder(kept) as partial:
                model.write(partial)
                np.savez_compressed(partial / "moving.npz", allow_pickle=False, **masks)
        with np.load(kept / "moving.npz") as stored:
            scene = _scene(read_model(kept), frames, dict(stored), source.name)
    if (gap := widest_gap([photo.camera for photo in scene.photos])) > _NOTABLE_GAP:
        message = f"{source.name}: no photo was placed in {gap:.0f} degrees of the way round. {advice.ALL_ROUND}"
        if gap > _WIDEST_GAP and not source.model:
            raise PlantceptError(message)
        log.warning(message)
    return scene


def _scene(model: pycolmap.Reconstruction, frames: Sequence[Frame], masks: Masks, name: str) -> Scene:
    images = {image.name: image for image in map(model.image, model.reg_image_ids())}
    frames = [frame for frame in frames if frame.name in images]
    ids = np.array(sorted(model.point3D_ids()))
    points = np.array([model.point3D(each).xyz for each in ids])

    def corrected(number: int) -> Photo:
        frame, image = frames[number], images[frames[number].name]
        lens = Lens(model.camera(image.camera_id), frame.size)
        pixels, (moving, mask) = lens.corrected(frame.image, masks.get(frame.name), frame.mask)
        seen = np.unique(np.searchsorted(ids, [point.point3D_id for point in image.get_observation_points2D()]))
        return Photo(frame.name, pixels, lens.camera(image.cam_from_world()), seen, moving, mask)

    photos = list(for_photos(corrected, range(len(frames)), "correcting lenses"))
    to_scene = subject_frame([photo.camera for photo in photos], points, name)
    moved = [replace(photo, camera=to_scene.moved(photo.camera)) for photo in photos]
    return Scene(moved, to_scene(points), _colors(photos, points))


def _colors(photos: Sequence[Photo], points: np.ndarray) -> np.ndarray:
    sums, counts = np.zeros_like(points), np.zeros((len(points), 1))
    for photo in photos:
        sums[photo.seen] += photo.colors_at(points[photo.seen])
        counts[photo.seen] += 1
    return sums / counts.clip(1) / 255
