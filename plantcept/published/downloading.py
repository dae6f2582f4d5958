"""Gets a dataset's files into its folder, from the user's own archives or from its addresses."""

from __future__ import annotations

import shutil
from pathlib import Path

from plantcept.console import counted, log
from plantcept.errors import DatasetNotFoundError, PlantceptError
from plantcept.interfaces import Dataset, Download
from plantcept.published.archives import DamagedArchiveError, is_archive, unpack
from plantcept.published.fetching import fetch, verify
from plantcept.published.staging import Staging, merge


def download_into(kind: type[Dataset], name: str, root: Path) -> Path:
    opened = _open(kind, root)
    root, staging = opened.root, Staging(opened.root)
    if root.is_file():
        raise PlantceptError(f"{root} is a file; --data names the folder that holds it")
    if not staging.folder.exists() and _is_there(opened):
        log.info(f"{name} is in {root} already; for a fresh copy, name an empty folder with --data")
        return root
    with staging.claimed():
        if not staging.ready.exists() and not _is_there(opened):
            log.info(f"{name}: licence {kind.licence}" + (f"\ncite: {kind.citation}" if kind.citation else ""))
            if not _unpack_users_archives(opened, staging):
                _fetch_and_unpack(opened, staging)
            staging.unpacking.rename(staging.ready)
        staging.publish()
    may_need_labels = kind.takes_labels and _is_there(opened)
    log.info(f"{name} is in {root}" + ("" if may_need_labels else f": {counted(len(opened.scans()), 'scan')}"))
    return root


def _open(kind: type[Dataset], root: Path) -> Dataset:
    arguments = (root, None) if kind.takes_labels else (root,)
    return kind(*arguments)


def _is_there(dataset: Dataset) -> bool:
    try:
        return any(not (scan.path and is_archive(scan.path.name)) for scan in dataset.scans())  # yet to be unpacked
    except (DatasetNotFoundError, FileNotFoundError):
        return False
    except PlantceptError:
        if not dataset.takes_labels:
            raise
        return True  # it has files, and asks what their ids mean


def _unpack_users_archives(dataset: Dataset, staging: Staging) -> bool:
    """Unpack the archives in the root that hold the dataset, whatever a browser named them."""
    named = {each.filename for each in dataset.downloads}
    trial = staging.unpacking / ".trial"
    found, failures = False, []
    for archive in sorted(staging.root.iterdir()):
        if archive.is_file() and is_archive(archive.name) and archive.name not in named:
            try:
                unpack(archive, trial)
                if not _is_there(_open(type(dataset), trial)):
                    raise PlantceptError(f"{archive} does not hold this dataset")
                merge(trial, staging.unpacking)
                found = True
            except PlantceptError as error:  # the folder may hold unrelated archives too
                failures.append(str(error))
            shutil.rmtree(trial, ignore_errors=True)
    if failures and not found and not dataset.downloads:
        raise PlantceptError(f"{'; '.join(failures)}. {dataset.how_to_get}")
    for failure in failures:
        log.warning(failure)
    return found


def _fetch_and_unpack(dataset: Dataset, staging: Staging) -> None:
    by_hand = f"{dataset.how_to_get} Put it in {staging.root.absolute()}, and run this command again.".strip()
    if not dataset.downloads:
        raise PlantceptError(f"this dataset cannot be fetched for you. {by_hand}")
    files = [_obtain(each, staging, by_hand) for each in dataset.downloads]
    staging.unpacking.mkdir(parents=True, exist_ok=True)
    for file in files:
        if is_archive(file.name):
            try:
                unpack(file, part := staging.unpacking / ".part")
            except DamagedArchiveError:
                if file.parent == staging.fetched:
                    file.unlink()
                raise
            merge(part, staging.unpacking)
            shutil.rmtree(part)
        elif file.parent == staging.fetched:
            shutil.copy(file, staging.unpacking)


def _obtain(wanted: Download, staging: Staging, by_hand: str) -> Path:
    if (users := staging.root / wanted.filename).is_file():
        try:
            verify(wanted, users)
        except PlantceptError as error:
            raise PlantceptError(f"{error} Move {users} away to fetch it afresh.") from None
        return users
    try:
        return fetch(wanted, staging.fetched)
    except PlantceptError as error:
        raise PlantceptError(f"{error} With a browser: {by_hand}") from None
