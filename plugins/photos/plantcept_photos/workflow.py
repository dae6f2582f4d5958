"""Takes each plant through the stages: placing, surface and finishing."""

from __future__ import annotations

import shutil
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
from tqdm import tqdm

from plantcept import Cloud, PlantceptError, read
from plantcept.cleaning import KnownSize
from plantcept.console import counted, log
from plantcept.failures import Failures
from plantcept.io import atomic_write
from plantcept.picture import save_picture
from plantcept_photos import METHODS
from plantcept_photos.finishing import finish
from plantcept_photos.outputs import Outputs, name_outputs, write_cloud
from plantcept_photos.placing import scene_of
from plantcept_photos.reference import parse_reference
from plantcept_photos.scene import Scene
from plantcept_photos.sources import Source, find_sources
from plantcept_photos.work import fingerprint, work_folder


def reconstruct(
    photos: str | Path,
    *,
    out: str | Path,
    method: str = METHODS[0],
    cube: str | None = None,
    scale: str | None = None,
    picture: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Turn a folder of photos, a video or a COLMAP project into a cloud of the plant, and return what was written.

    Given a folder of those, `out` is a folder, and a plant that fails does not stop the others: one `ScansFailedError`
    at the end names them all. A second call goes on from whatever the first left that still applies.
    """
    if method not in METHODS:
        raise PlantceptError(f"--method must be {' or '.join(METHODS)}, not {method!r}")
    size, sources = parse_reference(cube, scale), find_sources(Path(photos))
    outputs = name_outputs(sources, Path(out), picture, overwrite)
    failures, written = Failures(len(sources)), []
    seconds: list[float] = []
    for number, (source, output) in enumerate(zip(sources, outputs, strict=True)):
        if len(sources) > 1:
            left = f", {tqdm.format_interval(np.mean(seconds) * (len(sources) - number))} left" if seconds else ""
            log.info(f"plant {number + 1} of {len(sources)}{left}")
        with failures.caught(source.name):
            start, folder = time.monotonic(), work_folder(output.work, source)
            if (folder / "done").exists() and (folder / "done").read_bytes() == _record(output, method, size):
                log.info(f"{output.cloud} is up to date")
            else:
                _make(source, output, folder, method, size)
                seconds.append(time.monotonic() - start)
            if picture:
                with output.writing():
                    save_picture(read(output.cloud), output.picture)
            written.append(output.cloud)
    failures.raise_any(written)
    return written


def _make(source: Source, output: Outputs, folder: Path, method: str, size: KnownSize | None) -> None:
    log.info(f"{source.name}: placing the photos")
    scene = scene_of(source, folder)
    on_turntable = " of a turntable" if any(photo.moving is not None for photo in scene.photos) else ""
    log.info(f"{source.name}: placed {len(scene.photos)} photos{on_turntable}; finding the surface by {method}")
    surface = replace(_surface(scene, folder, method), name=source.name)
    plant, moved = finish(surface, [photo.camera for photo in scene.photos], size)
    with output.writing(output.splats):  # splats of an earlier run would not fit this cloud
        write_cloud(plant, output.cloud)
        if method == "splats":
            from plantcept_photos.splatting import write_splats

            write_splats(folder / method, output.splats, moved, like=plant)
    with atomic_write(folder / "done") as file:
        file.write(_record(output, method, size))
    extent = f"{np.ptp(plant.coord[:, 2]):.0f} mm from top to bottom" if size else "no unit, without --cube or --scale"
    log.info(f"{output.cloud}: {counted(len(plant), 'point')}; {extent}")


def _surface(scene: Scene, folder: Path, method: str) -> Cloud:
    """It is kept, so that another reference costs only the finishing."""
    kept = folder / f"{method}.ply"
    if not kept.exists():
        module = import_module(f"plantcept_photos.{'splatting' if method == 'splats' else method}")
        surface: Cloud = module.surface(scene, folder / method)
        if not len(surface):
            return surface
        write_cloud(surface, kept)
    if method == "stereo":
        shutil.rmtree(folder / method, ignore_errors=True)  # depth maps are large, and have served
    return read(kept)


def _record(output: Outputs, method: str, size: KnownSize | None) -> bytes:
    """The options, and the files as they are now."""
    return fingerprint(filter(Path.exists, (output.cloud, output.splats)), method, size).encode()
