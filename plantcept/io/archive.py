"""Reads the one scan in a ZIP, as scanner apps share it."""

from __future__ import annotations

import copy
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from plantcept.errors import PlantceptError
from plantcept.io.damage import refusing_damage
from plantcept.io.formats import SUFFIXES, read_table
from plantcept.io.limits import check_expansion
from plantcept.io.table import Table
from plantcept.io.text.headerless import guess_names
from plantcept.io.text.reader import opens_like_a_scan

MOST_BYTES = 20_000_000_000

_MAY_BE_DOCUMENTS = (".txt", ".csv")
_OPENING_BYTES = 1 << 18
_HAVE_COMPANIONS = (".obj", ".gltf", ".ply")
_COMPANIONS = (".mtl", ".bin", ".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".tga")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_FIX = "unpack it and give the scan or its folder"


def holds_scans(path: Path) -> bool:
    """Whether a ZIP holds scans, other than several that were unpacked beside it.

    A damaged ZIP counts too, so that reading it reports the damage.
    """
    try:
        with open_zip(path) as archive:
            scans = [member for member in _members(archive) if _is_scan(archive, member)]
        return bool(scans) and not (len(scans) > 1 and all(_lies_in(path.parent, each) for each in scans))
    except (PlantceptError, OSError):
        return True


def read_archive(path: Path) -> Table:
    with open_zip(path) as archive, TemporaryDirectory(prefix="plantcept-", ignore_cleanup_errors=True) as folder:
        members = _members(archive)
        scan = _only_scan([member for member in members if _is_scan(archive, member)])
        companions = [each for each in members if _suffix(each) in _COMPANIONS and _suffix(scan) in _HAVE_COMPANIONS]
        check_members([scan, *companions], path.stat().st_size)
        if (needed := sum(each.file_size for each in (scan, *companions))) > shutil.disk_usage(folder).free:
            raise PlantceptError(f"needs {needed:,} bytes in the temporary folder, which has less free; {_FIX}")
        with _unpacking():
            # `extract` drops drives and "..", and makes no links, so nothing lands outside the folder.
            unpacked, *_ = [Path(archive.extract(each, folder)) for each in (scan, *companions)]
        try:
            table = copy.deepcopy(read_table(unpacked))  # a reader may map its file, which is about to be deleted
            if _suffix(scan) == ".pts" and not table.named:
                table = guess_names(table, (), intensity_first=True)
        except PlantceptError as error:
            raise PlantceptError(f"{scan.filename[-80:]!r} in it: {error}") from None
    return table


def open_zip(path: Path) -> ZipFile:
    with _unpacking():
        return ZipFile(path)


def check_members(members: Sequence[ZipInfo], packed: int) -> None:
    """Refuse what cannot be unpacked, or would fill the disk. `zipfile` gives no more bytes than a member announces."""
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise PlantceptError(f"is locked with a password; {_FIX}")
    # `zipfile` bounds the memory of no other method.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise PlantceptError(f"is packed by another method than Deflate; {_FIX}")
    if (unpacked := sum(member.file_size for member in members)) > MOST_BYTES:
        raise PlantceptError(f"would unpack to {unpacked:,} bytes, and the limit is {MOST_BYTES:,}; {_FIX}")
    try:
        check_expansion(unpacked, packed)
    except PlantceptError:
        raise PlantceptError(
            f"would unpack from {packed:,} bytes to {unpacked:,}, which no scan does; if you trust it, {_FIX}"
        ) from None


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        with refusing_damage("the ZIP"):
            yield
    except PlantceptError as error:
        raise PlantceptError(f"{error}; copy or export it again") from None


def _members(archive: ZipFile) -> list[ZipInfo]:
    """The files in a ZIP, without hidden ones. Their names are mended, so that a mesh finds its textures."""
    members = []
    for member in archive.infolist():
        member.filename = member.filename.replace("\\", "/")
        if not member.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):  # macOS writes UTF-8 and does not say so
                member.filename = member.filename.encode("cp437").decode()
        parts = PurePosixPath(member.filename).parts
        is_hidden = any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)
        if not is_hidden and not member.filename.endswith("/"):
            members.append(member)
    return members


def _lies_in(folder: Path, member: ZipInfo) -> bool:
    return (path := folder / member.filename).is_file() and path.stat().st_size == member.file_size


def _is_scan(archive: ZipFile, member: ZipInfo) -> bool:
    if _suffix(member) not in _MAY_BE_DOCUMENTS:
        return _suffix(member) in SUFFIXES and _suffix(member) != ".zip"
    check_members([member], member.file_size)
    with _unpacking(), archive.open(member) as file:
        return opens_like_a_scan(file.read(_OPENING_BYTES))


def _only_scan(scans: list[ZipInfo]) -> ZipInfo:
    """The one scan among these. If it is there in several formats, the first in SUFFIXES is taken."""
    if not scans:
        raise PlantceptError("holds no scan; if it holds photos or another ZIP, unpack it first")
    stems = {PurePosixPath(each.filename).with_suffix("") for each in scans}
    if len(stems) > 1 or len({*map(_suffix, scans)}) < len(scans):
        examples = ", ".join(repr(each.filename[-60:]) for each in scans[:2])
        raise PlantceptError(f"holds {len(scans)} scans, such as {examples}; unpack it and give the folder")
    return min(scans, key=lambda each: SUFFIXES.index(_suffix(each)))


def _suffix(member: ZipInfo) -> str:
    return PurePosixPath(member.filename).suffix.lower()
