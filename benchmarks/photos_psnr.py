"""How well Gaussian splatting predicts photos that it was not trained on, over the plant's pixels alone.

    python benchmarks/photos_psnr.py DATA/photos/arabidopsis WORK

Every eighth photo, from the first on, is left out. All photos are placed together, but only the matches of two or
more training photos seed the Gaussians. A photo left out is drawn from its pose at full size, with nothing fitted to
it, not even its exposure. The plant's pixels are its green and yellow ones. Settings were chosen on the photos halfway
between those, as --validation does, with both sets left out. WORK keeps the poses, the fit and the pictures.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from plantcept_photos import place, splatting
from plantcept_photos.scene import Photo, Scene

EVERY = 8


def plant_pixels(image: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(image.astype(int), 2, 0)
    return (green > blue + 25) & (green > red - 15)


def psnr(error: np.ndarray) -> float:
    return -10 * np.log10(np.mean(error**2))


def seen_from(scene: Scene, photos: list[Photo]) -> Scene:
    is_kept = np.bincount(np.concatenate([photo.seen for photo in photos]), minlength=len(scene.points)) >= 2
    rows = is_kept.cumsum() - 1
    photos = [replace(photo, seen=rows[photo.seen[is_kept[photo.seen]]]) for photo in photos]
    return replace(scene, photos=photos, points=scene.points[is_kept], colors=scene.colors[is_kept])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--validation", action="store_true")
    arguments = parser.parse_args()

    scene, first = place(arguments.photos, arguments.work), EVERY // 2 * arguments.validation
    photos = sorted(scene.photos, key=lambda photo: photo.name)
    training = [photo for number, photo in enumerate(photos) if number % EVERY not in (0, first)]
    splats = splatting.fit(seen_from(scene, training), arguments.work)
    print(f"{len(training)} photos trained on; {splats.subject.size:,} Gaussians on the plant")

    print("| Photo | Plant's share of the pixels | PSNR, dB |\n|---|---|---|")
    errors = []
    for photo in photos[first::EVERY]:
        drawn, mask = splatting.picture(splats, photo.camera), plant_pixels(photo.image)
        errors.append(drawn[mask] - photo.image[mask] / 255)
        print(f"| {photo.name} | {mask.mean():.1%} | {psnr(errors[-1]):.2f} |")
        panels = photo.image, (255 * drawn).round().astype(np.uint8), photo.image * mask[..., None]
        Image.fromarray(np.hstack(panels)).save(arguments.work / f"{Path(photo.name).stem}-compared.jpg", quality=92)
    print(f"Mean {np.mean([psnr(each) for each in errors]):.2f} dB; all pixels pooled {psnr(np.vstack(errors)):.2f} dB")


if __name__ == "__main__":
    main()
