"""The `reconstruct` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import plantcept_photos
from plantcept.interfaces import Command
from plantcept_photos import METHODS


class Reconstruct(Command):
    """Turn photos or a video of a plant into a cloud that `measure` takes."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        what = "a folder of photos, a video or a COLMAP project; or a folder with one of these for each plant"
        parser.add_argument("photos", metavar="PHOTOS", help=what)
        parser.add_argument("--out", required=True, metavar="FILE", help="a .ply file, or a folder for <plant>.ply")
        parser.add_argument("--cube", metavar="EDGE", help="the size of a cube that stands beside the plant, as 20mm")
        sizes = 'pot=200mm (across its rim), orbit=300mm (the radius of the camera\'s circle) or "x,y,z to x,y,z=25cm"'
        parser.add_argument("--scale", metavar="SIZE", help=f"another known size: {sizes}")
        methods = f"multi-view stereo, or Gaussian splatting, which also writes its splats (default: {METHODS[0]})"
        parser.add_argument("--method", choices=METHODS, default=METHODS[0], help=methods)
        parser.add_argument("--picture", action="store_true", help="also draw each cloud as <plant>.cloud.png")
        parser.add_argument("--overwrite", action="store_true", help="replace files that other programs saved")

    def run(self, arguments: Namespace) -> None:
        plantcept_photos.reconstruct(**{name: value for name, value in vars(arguments).items() if name != "command"})
