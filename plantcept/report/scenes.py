"""Packs previews for the page's viewer."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from plantcept.labels.kinds import kind_of
from plantcept.report.previews import Preview
from plantcept.report.skeleton import Stretch
from plantcept.report.wording import trait_title
from plantcept.report.worst import RIGHT, UNSCORED, WRONG_CLASS, WRONG_ORGAN
from plantcept.traits.records import Mark

# Okabe and Ito's palette for colour-blind readers, and greys for what is not the plant.
_COLOURS = {
    "leaf": "#2fb38c",
    "stem": "#f0b429",
    "petiole": "#56b4e9",
    "fruit": "#d55e00",
    "flower": "#cc79a7",
    "ground": "#a39a92",
    "unlabelled": "#c4c8ce",
    "removed": "#8d939c",
    kind_of(RIGHT): "#c4c8ce",
    kind_of(UNSCORED): "#efe6c8",
    kind_of(WRONG_CLASS): "#d1004b",
    kind_of(WRONG_ORGAN): "#0072b2",
}
_SPARE_COLOURS = ("#0072b2", "#882255", "#f0e442", "#332288", "#999933", "#117733", "#ffaabb", "#aaddff", "#663300")
# The lines of these traits would crowd the whole plant, or hide its skeleton.
_ONLY_WHEN_PICKED = {
    *("projected_area", "hull_volume", "stem_length", "petiole_length", "branch_length", "branch_angle"),
    *("insertion_height", "internode_length", "divergence_angle", "leaf_base_angle", "leaf_droop", "leaflet_angle"),
}


def packed_scenes(previews: Sequence[Preview]) -> list[dict[str, Any]]:
    """The more scans there are, the fewer points each keeps. A class has one colour in all of them."""
    colours = _class_colours(previews)
    return [_scene(each.among(len(previews)), colours) for each in previews]


def _class_colours(previews: Sequence[Preview]) -> dict[str, str]:
    names = dict.fromkeys(label.name for each in previews for labels in each.panes.values() for label in labels)
    unused, spare = dict(_COLOURS), cycle(_SPARE_COLOURS)
    colours: dict[str, str] = {}
    for name in map(str.casefold, names):
        if name not in colours:
            colours[name] = unused.pop(kind_of(name), "") or next(spare)
    return colours


def _scene(preview: Preview, colours: dict[str, str]) -> dict[str, Any]:
    panes = [
        {
            "title": title,
            "labels": [
                {"name": name, "id": number, "kind": kind_of(name), "colour": colours[name.casefold()]}
                | ({"backdrop": True} if name == "removed" and not title else {})
                for name, number in labels
            ],
        }
        for title, labels in preview.panes.items()
    ]
    lines: list[tuple[Mark | Stretch, str]] = [(each, "") for each in preview.skeleton]
    lines += [(mark, mark.trait) for mark in preview.marks]
    styles: dict[tuple[str, str, str], int] = {}  # each is written once, since a plant has hundreds of lines
    marks = [
        (styles.setdefault((line.organ, line.kind, trait), len(styles)), line.organ_id, len(line.points))
        for line, trait in lines
    ]
    return {
        "points": _text([preview.points]),
        "sizes": preview.sizes,
        "panes": panes,
        "owners": preview.owners,
        "styles": [
            (kind_of(organ), kind, trait_title(trait), trait in _ONLY_WHEN_PICKED) for organ, kind, trait in styles
        ],
        "marks": marks,
        "markPoints": _text([line.points for line, _ in lines]),
        "step": preview.step,
        "unit": preview.unit,
    }


def _text(arrays: Sequence[np.ndarray]) -> str:
    return base64.b64encode(b"".join(each.astype("<u2").tobytes() for each in arrays)).decode()
