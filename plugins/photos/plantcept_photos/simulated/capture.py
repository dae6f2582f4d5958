"""A phone's photos of a simulated plant."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFilter

from plantcept import Cloud, OrganClass
from plantcept.io import atomic_write
from plantcept.simulate import Plant, Surface, heading, labelled_mesh
from plantcept_photos.scene import Camera, Photo, Scene
from plantcept_photos.simulated.renderer import Lens, Renderer, looking_at
from plantcept_photos.simulated.setting import Setting

_FOCAL = 0.78  # in heights of the upright photo
_STATED_FOCAL = 26  # in mm on 35 mm film. EXIF is a little off, as it is in phones
_DISTORTION = 0.04
_DISTANCE = 1.9  # in radii of the subject
_LOOPS = (15.0, 42.0)  # the elevation of each round
_NOISE = 2.0  # in grey levels
_MATCHES = 600  # for each photo of a true scene


class Capture:
    """Two rounds about a potted plant and a 20 mm cube, by hand or from a tripod before a turntable.

    `cameras` and `surface` are in the plant's own frame: mm, +z up, and the origin where it leaves the soil.
    """

    def __init__(
        self, plant: Plant, *, photos: int = 48, height: int = 1600, turntable: bool = False, seed: int = 0
    ) -> None:
        self.plant, self.turntable, self.seed = plant, turntable, seed
        rng = np.random.default_rng(seed)
        self.setting = Setting.around(plant, rng, turntable=turntable)
        self._renderer = Renderer(self.setting)
        self.cameras: list[Camera] = []
        self._turns = []
        for number in range(photos):
            loop = number * len(_LOOPS) // photos
            azimuth = 360 * (number + loop / len(_LOOPS)) * len(_LOOPS) / photos
            hand = rng.normal(0, 1, 6) * (not turntable)
            turn = heading(azimuth, 0).T if turntable else np.eye(3)
            centre, radius = turn @ self.setting.centre, self.setting.radius
            away = heading(azimuth + 1.5 * hand[0], _LOOPS[loop] + 3 * hand[1])[0] * _DISTANCE * (1 + 0.03 * hand[2])
            target, position = centre + 0.03 * radius * hand[3:], centre + radius * away
            self.cameras.append(looking_at(target, position, height * 3 // 4, height, _FOCAL * height))
            self._turns.append(turn)

    def save(self, folder: Path) -> None:
        """Write the photos as JPEG files."""
        for name, jpeg in self._shots(Lens(self.cameras[0], _DISTORTION)):
            with atomic_write(folder / name) as file:
                file.write(jpeg)

    def scene(self) -> Scene:
        """The photos through a perfect lens, with their true poses and matches, in the frame of `to_scene`."""
        lens, rng = Lens(self.cameras[0]), np.random.default_rng(self.seed)
        surface = Surface(self.setting.mesh, 0)
        places = surface.draw(2 * _MATCHES, rng)
        points, photos = surface.coord(*places), []
        for (name, jpeg), camera in zip(self._shots(lens), self.cameras, strict=True):
            faces, nearness, _ = lens.cast(self._renderer.triangles, camera)
            pixels, depths = camera.project(points)
            column, row = (2 * pixels).astype(int).clip(0, np.array(faces.shape[::-1]) - 1).T
            seen = np.flatnonzero(np.abs(depths * nearness[row, column] - 1) < 0.01)
            moving = faces[::2, ::2] >= 0 if self.turntable else None
            placed = replace(camera, translation=-camera.rotation @ self.to_scene(camera.position))
            photos.append(Photo(name, np.array(Image.open(io.BytesIO(jpeg))), placed, seen, moving))
        return Scene(photos, self.to_scene(points), surface.color(*places))

    def to_scene(self, coord: np.ndarray) -> np.ndarray:
        return (coord - self.setting.centre) / self.setting.radius

    def surface(self, classes: Sequence[OrganClass], points: int = 200_000) -> Cloud:
        """Labelled points, evenly over the whole plant, seen or not. A leaf is one sheet."""
        mesh, labels = labelled_mesh(self.plant, classes)
        surface = Surface(replace(mesh, two_faced=np.zeros_like(mesh.two_faced)), 0)
        side, weights = surface.draw(points, np.random.default_rng(self.seed))
        segment, instance = labels[surface.face[side]].T
        coord, color = surface.coord(side, weights), surface.color(side, weights)
        return Cloud(coord, color, surface.normal[side], segment, instance, classes=tuple(classes), unit="mm", up="+z")

    def _shots(self, lens: Lens) -> Iterator[tuple[str, bytes]]:
        """Each photo's name and JPEG file, with its own exposure and sharpness."""
        rng = np.random.default_rng(self.seed)
        vignette = 1 - 0.12 * (lens.rays[::2, ::2] ** 2).sum(axis=2, keepdims=True)
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = _STATED_FOCAL
        for number, (camera, turn) in enumerate(zip(self.cameras, self._turns, strict=True)):
            gain = (255 * rng.normal(1, 0.03) * rng.normal(1, 0.007, 3)).astype(np.float32)
            light = (self._renderer.image(camera, lens, turn) * vignette * gain).clip(0, 255).round().astype(np.uint8)
            soft = np.array(Image.fromarray(light).filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 0.8))))
            noisy = soft + _NOISE * rng.standard_normal(soft.shape, np.float32)
            jpeg = io.BytesIO()
            Image.fromarray(noisy.clip(0, 255).round().astype(np.uint8)).save(jpeg, "JPEG", quality=90, exif=exif)
            yield f"IMG_{number:04}.jpg", jpeg.getvalue()
