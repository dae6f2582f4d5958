"""Unpacks an archive from a stranger: plain files only, inside one folder, and no more than is plausible."""

from __future__ import annotations

import lzma
import stat
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from plantcept.console import log
from plantcept.errors import PlantceptError
from plantcept.experiment.walking import is_hidden
from plantcept.published.progress import byte_bar
from plantcept.published.staging import check_space

_CHUNK_BYTES = 1 << 20
_MOST_GROWTH = 200  # text scans shrink about 3 times; a bomb, 1,000 times or more
_HARMLESS_BYTES = 20_000_000
_MOST_FILES = 500_000


class DamagedArchiveError(PlantceptError):
    """Fetching the archive again may help."""


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_plain: bool
    chunks: Callable[[], Iterator[bytes]]


def is_archive(name: str) -> bool:
    return not is_hidden(name) and name.lower().endswith(tuple(_LISTERS))


def unpack(archive: Path, folder: Path) -> None:
    """Unpack into a new folder. Archives that it only wraps are unpacked too, one level down."""
    allowance = _unpack(archive, folder, max(_HARMLESS_BYTES, _MOST_GROWTH * archive.stat().st_size))
    for inner in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if is_archive(inner.name) and inner.is_file():
            allowance = _unpack(inner, inner.parent, allowance)
            inner.unlink()


def _unpack(archive: Path, folder: Path, allowance: int) -> int:
    """Return what is left of the allowance, in bytes."""
    members = next(lister for suffix, lister in _LISTERS.items() if archive.name.lower().endswith(suffix))
    folder.mkdir(parents=True, exist_ok=True)
    log.info(f"unpacking {archive.name}")
    try:
        total = _checked_size(archive, members(archive), allowance)
        check_space(folder, total, f"unpacking {archive.name}")
        with byte_bar(archive.name, total) as bar:
            for member in members(archive):
                if any(map(is_hidden, _path(member).parts)):
                    continue
                target = folder / _path(member)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    for chunk in member.chunks():
                        if file.tell() + len(chunk) > member.size:
                            raise PlantceptError(f"{archive.name} is refused: {member.name!r} is larger than it says")
                        bar.update(file.write(chunk))
    except (BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError) as error:
        cause = str(error).partition("\n")[0]
        raise DamagedArchiveError(f"{archive.name} is damaged or incomplete ({cause}); download it again") from None
    except RuntimeError as error:  # a password, or an unknown compression
        raise PlantceptError(f"{archive} cannot be unpacked here ({error}); unpack it yourself") from None
    return allowance - total


def _checked_size(archive: Path, members: Iterator[_Member], allowance: int) -> int:
    total = 0
    refused = f"{archive.name} is refused"
    for count, member in enumerate(members):
        path = _path(member)
        if path.is_absolute() or not path.parts or any(":" in part or not part.strip(". ") for part in path.parts):
            raise PlantceptError(f"{refused}: {member.name!r} would land outside the folder")
        if not member.is_plain:
            raise PlantceptError(f"{refused}: {member.name!r} is a link or a device, not a file")
        if (total := total + member.size) > allowance or count >= _MOST_FILES:
            raise PlantceptError(f"{refused}: it unpacks to far more than a dataset of its size would")
    return total


def _path(member: _Member) -> PurePosixPath:
    return PurePosixPath(member.name.replace("\\", "/"))


def _chunks(open_member: Callable[[Any], IO[bytes] | None], info: object) -> Iterator[bytes]:
    file = open_member(info)
    assert file is not None
    with file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _zip_members(path: Path) -> Iterator[_Member]:
    with ZipFile(path) as archive:
        for info in archive.infolist():
            if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile bounds no other's memory
                raise RuntimeError("it has an unusual compression")
            if not info.filename.endswith(("/", "\\")):
                is_plain = stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG)
                yield _Member(info.filename, info.file_size, is_plain, partial(_chunks, archive.open, info))


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path) as archive:
        for info in archive:
            if not info.isdir():
                yield _Member(info.name, info.size, info.isfile(), partial(_chunks, archive.extractfile, info))


def _libarchive_members(path: Path) -> Iterator[_Member]:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError):  # each is a way of missing the system's library
        raise PlantceptError(f"{path} needs libarchive, which is missing; unpack it yourself, as with 7-Zip") from None

    def blocks(entry: Any) -> Iterator[bytes]:
        try:
            yield from entry.get_blocks(_CHUNK_BYTES)
        except libarchive.ArchiveError as error:
            raise RuntimeError(error.msg) from None

    try:
        with libarchive.file_reader(str(path)) as archive:
            for entry in archive:
                if not entry.isdir:
                    yield _Member(entry.pathname, entry.size, entry.isreg and not entry.islnk, partial(blocks, entry))
    except libarchive.ArchiveError as error:
        raise RuntimeError(error.msg) from None


_LISTERS = {
    ".zip": _zip_members,
    **dict.fromkeys((".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"), _tar_members),
    **dict.fromkeys((".rar", ".7z"), _libarchive_members),
}
