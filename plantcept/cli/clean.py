"""The `clean` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser

from plantcept.cli.options import SCAN_OPTIONS, add_copy_options, add_shared
from plantcept.cli.workflow import Workflow


class Clean(Workflow):
    """Remove pot, ground, floaters and noise from raw scans."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_copy_options(parser)
        steps = (
            "what to remove: floaters, ground, pot and noise, which are the default; then statistical[=NEIGHBOURS:"
            "DEVIATIONS], radius[=NEIGHBOURS:RADIUS], density[=NEIGHBOURS:SHARE], voxel[=EDGE], exg[=THRESHOLD] or "
            'nexg[=THRESHOLD], as in "default,voxel=2"; or none'
        )
        parser.add_argument("--steps", default="default", help=steps)
        add_shared(parser, "--scale")
        parser.add_argument("--upright", action="store_true", help="turn the plant to +z, with its base at the origin")
        parser.add_argument("--drop", action="store_true", help="leave removed points out, and not in as class -1")
        add_shared(parser, *SCAN_OPTIONS)
