"""Fetches one file, going on from where an earlier try stopped."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

import requests

from plantcept.console import log
from plantcept.errors import PlantceptError
from plantcept.interfaces import Download
from plantcept.published.progress import byte_bar
from plantcept.published.staging import check_space

_CHUNK_BYTES = 1 << 16
_TIMEOUT = 60  # seconds of silence
_FRUITLESS_TRIES = 3


def fetch(download: Download, folder: Path) -> Path:
    """The file in `folder`. It takes its name only once it is complete and checked."""
    target = folder / download.filename
    if target.exists():
        return target
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{hashlib.sha256(download.url.encode()).hexdigest()[:16]}.partial"
    partial.touch()
    furthest, fruitless = partial.stat().st_size, 0
    log.info(f"{'resuming' if furthest else 'fetching'} {download.url}")
    while True:
        try:
            _transfer(download.url, partial, download.filename)
            break
        except requests.RequestException as error:
            fruitless = 0 if partial.stat().st_size > furthest else fruitless + 1
            furthest = max(furthest, partial.stat().st_size)
            if fruitless == _FRUITLESS_TRIES:
                raise PlantceptError(
                    f"the connection to {download.url} failed ({type(error).__name__}); "
                    "the same command goes on from where it stopped."
                ) from None
    try:
        verify(download, partial)
    except PlantceptError:
        partial.unlink()
        raise
    return partial.rename(target)


def verify(download: Download, path: Path) -> None:
    if download.sha256 is None:
        return
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != download.sha256.lower():
        mismatch = f"{download.filename} has the SHA-256 checksum {found}, not {download.sha256}"
        if download.sha256_confirmed:
            raise PlantceptError(f"{mismatch}: it is damaged, or not the published file.")
        log.warning(f"{mismatch}. It is used all the same, since the dataset's authors did not publish that checksum")


def _transfer(url: str, partial: Path, name: str) -> None:
    """Add the rest of the file to `partial`, or start it again if the server will not, or has a newer file."""
    version = partial.with_suffix(".version")
    done = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"}  # ranges count the bytes as they are sent
    if done:
        headers["Range"] = f"bytes={done}-"
        if version.exists() and (known := version.read_text("latin-1")):
            headers["If-Range"] = known
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        status, sent = response.status_code, response.headers.get("Content-Range", "")
        rest = re.fullmatch(rf"bytes {done}-\d+/(\d+|\*)", sent) if status == 206 else None
        if done and status == 416 and sent == f"bytes */{done}":
            return
        if done and status in (206, 416) and not rest:
            partial.write_bytes(b"")
            raise requests.ConnectionError
        if status != 200 and not rest:
            raise PlantceptError(f"{url} answered {status} {response.reason}.")
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise PlantceptError(f"{url} answered with a web page, not the file.")
        with partial.open("ab" if rest else "wb") as file:
            size = response.headers.get("Content-Length", "")
            total = file.tell() + int(size) if size.isdecimal() else None
            if rest and rest[1] != "*":
                total = int(rest[1])
            if not rest:
                tag = response.headers.get("ETag", "")
                version.write_text(tag if tag.startswith('"') else response.headers.get("Last-Modified", ""), "latin-1")
            check_space(partial.parent, total - file.tell() if total else 0, f"fetching {name}")
            with byte_bar(name, total, file.tell()) as bar:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    bar.update(file.write(chunk))
            if total and file.tell() < total:
                raise requests.ConnectionError
