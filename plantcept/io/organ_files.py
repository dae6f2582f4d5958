"""A plant kept as a folder with one file for each organ, such as 1.ply, 2.ply or stem.txt, leaf_1.txt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud
from plantcept.io.formats import SUFFIXES
from plantcept.labels.columns import ORGAN_FILE

SPLATS_ENDING = ".splats.ply"

_NOT_SCANS = ("readme", "license", "licence", "notes")
_ALIASES = {"l": "leaf", "stalk": "stem", "main_stem": "mainstem"}
_KINDS = (
    "main_?stem|stem|stalk|branch|petiole|leaflet|leaf|l|fruit|berry|pod|ear|tassel|flower|bud|root|soil|ground|pot"
)
_PART = re.compile(
    rf"(?P<number>\d{{1,4}})|(?P<plant>.*?[_ -])??(?P<kind>{_KINDS})(?:[_ -]?(?P<serial>\d{{1,4}}))?", re.IGNORECASE
)
_COMPARED_POINTS = 300
_ROD = 0.27  # its width, as a share of its length
_TOUCHING = 0.06  # of the size of the whole


@dataclass(frozen=True)
class OrganFile:
    path: Path
    kind: str | None  # None: its name is only a number
    number: int


def could_be_scan(path: Path) -> bool:
    is_named_so = path.suffix.lower() in SUFFIXES and path.stem.lower() not in _NOT_SCANS
    return is_named_so and not path.name.startswith(".") and not path.is_dir() and not _is_for_viewing(path)


def _is_for_viewing(path: Path) -> bool:
    """Splats that lie beside the cloud of the same plant."""
    return path.name.endswith(SPLATS_ENDING) and path.with_name(path.name.removesuffix(SPLATS_ENDING) + ".ply").exists()


def organ_files(folder: Path) -> list[OrganFile]:
    """The folder's scans if all are named as organs of one plant are, else none. S3DIS keeps them in Annotations."""
    folder = folder / "Annotations" if (folder / "Annotations").is_dir() else folder
    files, plants = [], set()
    for path in filter(could_be_scan, folder.iterdir()):
        if (match := _PART.fullmatch(path.stem)) is None:
            return []
        kind = match["kind"] and _ALIASES.get(match["kind"].lower(), match["kind"].lower())
        files.append(OrganFile(path, kind, int(match["number"] or match["serial"] or 0)))
        plants.add(kind and (match["plant"] or ""))
    is_one_plant = len(plants) == 1 and 1 < len(files) == len({(file.kind, file.number) for file in files})
    return sorted(files, key=lambda file: (file.number, file.kind)) if is_one_plant else []


def overlap(parts: Sequence[Cloud]) -> bool:
    """Whether most lie within the largest, as whole plants do that were scanned at one spot."""
    boxes = [np.array([coord.min(axis=0), coord.max(axis=0)]) for coord in _sketches(parts)]
    largest, *others = sorted(boxes, key=lambda box: -np.prod(box[1] - box[0]))
    margin = 0.1 * np.linalg.norm(largest[1] - largest[0])
    inside = [((box > largest[0] - margin) & (box < largest[1] + margin)).all() for box in others]
    bulky = [np.ptp(box, axis=0).min() > 0.2 * np.ptp(box, axis=0).max() for box in others]
    return bool(np.mean(np.logical_and(inside, bulky)) > 0.7)


def hang_on_a_stem(parts: Sequence[Cloud]) -> bool:
    """Whether one is a rod that touches most others."""
    sketches = _sketches(parts)
    reach = _TOUCHING * np.linalg.norm(np.ptp(np.concatenate(sketches), axis=0))
    for stem in sketches:
        spread = np.linalg.eigvalsh(np.cov(stem.T, bias=True))
        if spread[1] < _ROD**2 * spread[2]:
            gaps = [np.square(stem[:, None] - other).sum(axis=2).min() for other in sketches if other is not stem]
            if np.mean(np.sqrt(gaps) <= reach) > 0.6:
                return True
    return False


def joined(files: Sequence[OrganFile], parts: Sequence[Cloud], name: str) -> Cloud:
    """One cloud of what all parts have, with the files' numbers as `file`, or their kinds as `organ`."""

    def gathered(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
        present = [each for each in arrays if each is not None]
        return np.concatenate(present) if len(present) == len(parts) else None

    sizes = list(map(len, parts))
    shared = {key: gathered([part.fields.get(key) for part in parts]) for key in parts[0].fields}
    fields = {key: values for key, values in shared.items() if values is not None}
    numbers = [file.number for file in files]
    own: dict[str, Sequence] = {ORGAN_FILE: numbers} if len(set(numbers)) == len(files) else {}
    if files[0].kind:
        own |= {"organ": [file.kind for file in files], "instance": numbers}
        fields = {f"input_{key}": values for key, values in fields.items()}
    return replace(
        parts[0],
        coord=np.concatenate([part.coord for part in parts]),
        color=gathered([part.color for part in parts]),
        normal=gathered([part.normal for part in parts]),
        fields=fields | {key: np.repeat(values, sizes) for key, values in own.items()},
        name=name,
    )


def _sketches(parts: Sequence[Cloud]) -> list[np.ndarray]:
    finite = [part.coord[np.isfinite(part.coord).all(axis=1)] for part in parts]
    return [coord[:: len(coord) // _COMPARED_POINTS + 1] if len(coord) else np.zeros((1, 3)) for coord in finite]
