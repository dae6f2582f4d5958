"""Writes a page as one file, with its styles, scripts and data inside."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from plantcept.io.atomic import atomic_write
from plantcept.io.seal import blank_seal, seal
from plantcept.report.blocks import Section
from plantcept.report.previews import Preview
from plantcept.report.scenes import packed_scenes

_FILES = files("plantcept.report")


def write_page(
    path: str | Path,
    title: str,
    headlines: Sequence[tuple[str, str]],
    sections: Sequence[Section],
    previews: Sequence[Preview] = (),
) -> None:
    """`headlines` are (name, value). Blocks refer to `previews` by their place in it."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": lambda array: array.tolist()}
    style, script = _joined("styles", ".css"), '"use strict";\n' + _joined("scripts", ".js")
    page = environment.from_string((_FILES / "page.html").read_text("utf-8")).generate(
        title=title,
        headlines=headlines,
        sections=[section for section in sections if section.blocks],
        scenes=packed_scenes(previews),
        style=style,
        script=script,
        digest=_digest,
        seal=blank_seal(),
    )
    with atomic_write(Path(path)) as file:
        file.writelines(text.encode("utf-8", "replace") for text in page)  # a file name may not be valid Unicode
        seal(file)


def _joined(folder: str, suffix: str) -> str:
    sources = sorted((each for each in (_FILES / folder).iterdir() if each.name.endswith(suffix)), key=str)
    return "\n".join(each.read_text("utf-8") for each in sources)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
