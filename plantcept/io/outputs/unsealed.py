"""Recognises the outputs of version 0.1, which have no seal, as far as their contents tell."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from plantcept.conventions import CONFIDENCE
from plantcept.errors import PlantceptError
from plantcept.io.class_fields import classes_in
from plantcept.io.formats import TEXT_SUFFIXES, is_pointcept_folder, read_table
from plantcept.io.pointcept import NOTES, has_its_arrays
from plantcept.io.seal import checksum, find_seal

# Each table's first line.
TABLES = {
    "traits.csv": b"scan,plant,date,organ,organ_id,track_id,trait,value,unit,trait_id,flag\r\n",
    "growth_curves.csv": b"plant,organ,track_id,trait,unit,date,day,value,rate,relative_rate\r\n",
    "growth_rates.csv": b"plant,organ,track_id,trait,unit,rate,relative_rate\r\n",
    "group_comparisons.csv": b"factor,organ,trait,unit,date,statistic,group,plants,mean,sd,low,high,difference,"
    b"difference_low,difference_high\r\n",
    "reference_agreement.csv": b"trait,unit,n,r2,rmse,mape,bias\r\n",
    "reference_pairs.csv": b"trait,unit,scan,organ_id,measured,reference,repeats\r\n",
    "reference_unmatched.csv": b"row,subject,trait,reason\r\n",
    **dict.fromkeys(
        ("plants.csv", "positions.csv"), b"scan,plant,date,row,foot_x,foot_y,foot_z,height,unit,points,score\r\n"
    ),
}
_PAGES = {"measure": "report.html", "evaluate": "evaluation.html", "benchmark": "benchmark.html"}
_PLY_OPENING = [b"ply", b"format binary_little_endian 1.0", b"comment Written by plantcept"]
_PANEL, _LINE, _PAPER = 640, 36, (232, 235, 239)  # of its pictures
_SECONDS_OF_WRITING = 2
_LONGEST_LINE = 1 << 20


def could_be(path: Path, kind: str) -> bool:
    """Whether the command `kind` of version 0.1 could have written this file, with no sign of an edit since."""
    try:
        if is_scan(path):
            return _could_be_scan(path, kind)
        if not path.is_file() or _has_seal(path):
            return False
        if path.suffix == ".png":
            return _is_picture(path)
        if path.suffix == ".html":
            return _is_page(path, kind)
        return _is_table(path, kind)
    except OSError:
        return False


def is_scan(path: Path) -> bool:
    """Whether version 0.1 was the last to save this scan. Of a PLY file, only the header tells."""
    try:
        if is_pointcept_folder(path):
            return has_its_arrays(path) and not _has_seal(path / NOTES)
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if path.suffix.lower() == ".ply":
                header = file.read(1 << 16).partition(b"end_header")[0].splitlines()
                ours = (b"element vertex", b"property", b"comment plantcept ")
                return [line for line in header if not line.startswith(ours)] == _PLY_OPENING
            if path.suffix.lower() in (".las", ".laz"):
                claim = re.match(rb"LASF.{22}crc32 (\w{8})\0+plantcept", file.read(90), re.DOTALL)
                return claim is not None and claim[1].decode() == checksum(file, 90)
            if path.suffix.lower() in TEXT_SUFFIXES:
                names = file.readline(_LONGEST_LINE)
                claim = re.fullmatch(rb"//Written by plantcept.* crc=(\w{8})\n", file.readline(_LONGEST_LINE))
                return claim is not None and claim[1].decode() == checksum(file, file.tell(), names)
    except OSError:
        pass
    return False


def scan_kind(path: Path) -> str | None:
    """The command that wrote a scan of version 0.1, judged by its fields. None for a corrected or other scan."""
    try:
        columns = read_table(path).columns if is_scan(path) else {}
    except (OSError, PlantceptError):
        return None
    beliefs = {each.id: columns[name] for name in columns for each in classes_in([name])}
    if "segment" not in columns or not beliefs:
        return "write" if columns else None
    if _is_corrected(columns, beliefs):
        return None
    if CONFIDENCE in columns and all(values.dtype.kind == "f" for values in beliefs.values()):
        return "segment"
    return "clean" if [each.name for each in classes_in(columns)] == ["plant"] else "write"


def _could_be_scan(path: Path, kind: str) -> bool:
    """`could_be` for a scan. `clean` and `split` copy the labels of their input, so theirs may be of any kind."""
    found = scan_kind(path)
    if kind == "split":
        return found is not None
    if found == "write" and kind != "segment":
        return kind == "clean" or not classes_in(read_table(path).columns)
    return found == kind


def _is_corrected(columns: Mapping[str, np.ndarray], beliefs: dict[int, np.ndarray]) -> bool:
    """Whether the labels disagree with the class probabilities, or the organs with the `input_instance` field."""
    segment, instance = columns["segment"], columns.get("instance", np.array(-1))
    table = np.stack(list(beliefs.values()))
    likeliest = np.where(table.any(axis=0), np.array(list(beliefs))[table.argmax(axis=0)], np.minimum(segment, -1))
    # `segment` departs from the likeliest class only within an organ, and only between classes that have organs.
    in_organ = np.broadcast_to(instance >= 0, segment.shape)
    organless = [each for each in beliefs if 2 * in_organ[segment == each].sum() < (segment == each).sum()]
    is_free = in_organ & np.isin(segment, list(beliefs)) & ~np.isin(segment, organless) & ~np.isin(likeliest, organless)
    if ((segment != likeliest) & ~is_free).any():
        return True
    has_same_classes = CONFIDENCE in columns and np.array_equal(columns.get("input_segment", ()), segment)
    return has_same_classes and not np.array_equal(columns.get("input_instance", instance), instance)


def _is_picture(path: Path) -> bool:
    """Whether it has the panels and paper of ours, and no trace of an editor."""
    from PIL import Image  # which is slow to import

    try:
        with Image.open(path) as picture:
            has_panels = picture.width in (_PANEL, 2 * _PANEL, 3 * _PANEL) and picture.height >= _LINE + _PANEL
            is_plain = has_panels and (picture.height - _PANEL) % _LINE == 0 and not picture.info
            return is_plain and picture.getpixel((0, 0)) == _PAPER
    except Image.DecompressionBombError:
        return False


def _is_page(path: Path, kind: str) -> bool:
    page = path.read_bytes()
    is_ours = page.startswith(b"<!doctype html>\n") and b"<footer>Made with plantcept</footer>" in page
    return is_ours and path.name == _PAGES.get(kind) and (b"<title>Plant traits</title>" in page) == (kind == "measure")


def _is_table(path: Path, kind: str) -> bool:
    """A command wrote its page last, so a newer table has been edited."""
    page = path.with_name(_PAGES.get(kind, path.name))
    if page.exists() and (_has_seal(page) or path.stat().st_mtime > page.stat().st_mtime + _SECONDS_OF_WRITING):
        return False
    if path.name not in TABLES:
        return kind != "measure" and path != page and page.exists() and _is_page(page, kind)
    with path.open("rb") as file:
        return file.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf") == TABLES[path.name]


def _has_seal(path: Path) -> bool:
    with path.open("rb") as file:
        return find_seal(file) is not None
