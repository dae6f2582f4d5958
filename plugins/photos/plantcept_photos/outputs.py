"""Names and writes the files that a reconstruction leaves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plantcept import Cloud, PlantceptError, write
from plantcept.console import listed
from plantcept.io import SPLATS_ENDING, SUFFIXES, check_replaceable, writing_outputs
from plantcept_photos.sources import PICTURE_ENDING, Source

_KIND = "reconstruct"


@dataclass(frozen=True)
class Outputs:
    """Of one plant. `work` is hidden, so that `measure` passes over it."""

    cloud: Path
    overwrite: bool = False

    @property
    def splats(self) -> Path:
        return self.cloud.with_name(self.cloud.stem + SPLATS_ENDING)

    @property
    def picture(self) -> Path:
        return self.cloud.with_name(self.cloud.stem + PICTURE_ENDING)

    @property
    def work(self) -> Path:
        return self.cloud.with_name(f".{self.cloud.stem}.work")

    def writing(self, *earlier: Path) -> AbstractContextManager[object]:
        """What is written in this block appears together, and those of `earlier` that are not written are removed."""
        return writing_outputs(_KIND, self.overwrite, earlier)


def name_outputs(sources: Sequence[Source], out: Path, picture: bool, overwrite: bool) -> list[Outputs]:
    """`out` is a PLY file for one plant, or a folder for any number."""
    if out.suffix.lower() == ".ply" and not out.is_dir():
        if len(sources) > 1:
            names = listed([source.name for source in sources])
            raise PlantceptError(f"--out names one file, but there are {len(sources)} plants ({names}); name a folder")
        outputs = [Outputs(out, overwrite)]
    elif out.is_file() or (out.suffix.lower() in SUFFIXES and not out.is_dir()):
        raise PlantceptError(f"--out must be a .ply file or a folder, not {out}")
    else:
        outputs = [Outputs(out / f"{source.name}.ply", overwrite) for source in sources]
    if shared := [name for name, count in Counter(source.name.casefold() for source in sources).items() if count > 1]:
        raise PlantceptError(f"several captures are named {listed(shared)}; rename them, or they would share a file")
    paths = [path for each in outputs for path in (each.cloud, each.splats)]
    check_replaceable([*paths, *(each.picture for each in outputs if picture)], _KIND, overwrite)
    return outputs


def write_cloud(cloud: Cloud, path: Path) -> None:
    """With colours of 8 bits, as the photos have."""
    write(replace(cloud, color=np.round(np.asarray(cloud.color) * 255) / 255), path)
