"""The scans that the user named as files and folders, each under a name of its own."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.console import listed, log
from plantcept.errors import PlantceptError
from plantcept.experiment.copies import Stage, find_copies, is_corrected_prediction, stage_of
from plantcept.experiment.dates import days_between, parse_date
from plantcept.experiment.experiment import Experiment
from plantcept.experiment.listing import scan_paths, training_folder
from plantcept.experiment.names import SPLITS, read_names
from plantcept.experiment.options import NO_OPTIONS, ScanOptions
from plantcept.experiment.scan_table import table_rows
from plantcept.experiment.table_files import find_tables
from plantcept.experiment.walking import walk
from plantcept.interfaces import Scan
from plantcept.io import read
from plantcept.io.organ_files import could_be_scan
from plantcept.labels import parse_labels

Inputs = str | Path | Iterable[str | Path]


def as_list(inputs: Inputs | None) -> list[str | Path]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs or ())


def list_inputs(inputs: Inputs, options: ScanOptions = NO_OPTIONS, out: str | Path | None = None) -> list[Scan]:
    """Every scan in these files and folders, with its plant and date."""
    return find_experiment(inputs, options, out).scans


def find_experiment(
    inputs: Inputs,
    options: ScanOptions = NO_OPTIONS,
    out: str | Path | None = None,
    *,
    keep_outputs: bool = False,
    corrections: Sequence[Path] = (),
    reference: str | Path | None = None,
) -> Experiment:
    """The scans in these files and folders, each once. No scan in the folder `out` counts, but its scans.csv does.

    A scan's name is its path below the folder that was named, without the suffix. Names that would clash keep
    their folders or their suffix. Of a scan's copies, a corrected one is read, also from the folders `corrections`.
    With `keep_outputs`, one that a command wrote is read in place of the original.
    """
    meaning = None if options.labels is None else parse_labels(options.labels)
    relative: dict[Path, Path] = {}
    folders: set[Path] = set()
    seen: set[Path] = set()
    for given in map(Path, as_list(inputs)):
        for path in scan_paths(given, meaning, None if out is None else Path(out)):
            if (place := _place(path)) not in seen:
                seen.add(place)
                relative[path] = Path(place.name) if path == given else path.relative_to(given)
                folders.update(path.parents[: len(relative[path].parts)])
    elsewhere = [path for folder in corrections for path in _corrections_in(folder) if _place(path) not in seen]
    files = _one_file_each(list(relative), elsewhere, keep_outputs)
    names = _names({path: relative[path] for path in files})

    splits = {path: (SPLITS.get(part.lower()) for part in relative[path].parts[:-1]) for path in files}
    scans = [
        Scan(names[path], "", split=next(filter(None, splits[path]), None), path=file, is_corrected=is_corrected)
        for path, (file, is_corrected) in files.items()
    ]
    tables = find_tables(sorted(folders), out, reference)
    experiment = Experiment.of(scans, read_names(*_plant_paths(list(files))), table_rows(tables, names))
    experiment.guesses = with_sowing(experiment.guesses, options.sown)
    return experiment


def with_sowing(scans: Iterable[Scan], sown: str | None) -> list[Scan]:
    """The scans with the sowing date that the user gave, if any."""
    scans = list(scans) if sown is None else [replace(scan, sown=parse_date(sown)) for scan in scans]
    for scan in scans:
        age(scan)
    return scans


def age(scan: Scan) -> int | None:
    if scan.sown is None or scan.date is None:
        return None
    try:
        days = days_between(scan.sown, scan.date)
    except PlantceptError as error:
        raise PlantceptError(f"{scan.name}: its sowing date and its date, {error}") from None
    if days < 0:
        raise PlantceptError(f"{scan.name} was scanned on {scan.date}, before it was sown on {scan.sown}")
    return days


def read_input(scan: Scan, options: ScanOptions) -> Cloud:
    assert scan.path is not None
    return identified(read(scan.path, labels=options.labels, unit=options.unit, up=options.up), scan)


def identified(cloud: Cloud, scan: Scan) -> Cloud:
    """The cloud with its scan's name, plant, date and age."""
    days = age(scan)
    return replace(cloud, name=scan.name, plant=scan.plant, date=scan.date, age=cloud.age if days is None else days)


def _corrections_in(folder: Path) -> Iterator[Path]:
    files = (above / name for above, _, names in walk(folder) for name in names)
    return (path for path in files if could_be_scan(path) and stage_of(path) > Stage.PREDICTED)


def _one_file_each(paths: list[Path], elsewhere: list[Path], keep_outputs: bool) -> dict[Path, tuple[Path, bool]]:
    """For the file that names each scan: the file to read, and whether the user corrected it."""
    files = {path: (path, is_corrected_prediction(path)) for path in paths}
    passed_over, corrected = [], []
    for copies in find_copies([*paths, *elsewhere]):
        if given := [path for _, path in copies.files if path in files]:
            stage, chosen = copies.chosen(keep_outputs)
            files[given[0]] = chosen, stage > Stage.PREDICTED
            for path in given[1:]:
                del files[path]
            passed_over += [str(path) for path in given if path != chosen]
            corrected += [str(chosen)] if stage > Stage.PREDICTED else []
    if corrected:
        log.info(f"your corrections are used: {listed(corrected)}")
    if passed_over:
        log.info(f"passed over, since another file has the same scan: {listed(passed_over)}")
    return files


def _names(relative: dict[Path, Path]) -> dict[Path, str]:
    if clashing := _clashing(relative):
        shared = Path(os.path.commonpath([_place(path).parent for path in clashing]))
        relative |= {path: _place(path).relative_to(shared) for path in clashing}
    stems = {path: name if path.is_dir() else name.with_suffix("") for path, name in relative.items()}
    names = _told_apart(stems, relative.__getitem__)
    # Only contrived names are still equal here, such as a.txt.ply beside a.txt and a.xyz.
    numbers = {path: number for number, path in enumerate(names, 1)}
    names = _told_apart(names, lambda path: Path(f"{relative[path]}.{numbers[path]}"))
    return {path: name.as_posix() for path, name in names.items()}


def _plant_paths(paths: Sequence[Path]) -> tuple[list[str], str]:
    """What `read_names` takes. The folders of all inputs count, however they were given."""
    places = [Path(os.path.abspath(training_folder(path) or path)) for path in paths]  # noqa: PTH100
    shared = Path(os.path.commonpath([place.parent for place in places])) if places else Path()
    names = {place: place.relative_to(shared) for place in places}
    stems = {place: name if place.is_dir() else name.with_suffix("") for place, name in names.items()}
    return [stems[place].as_posix() for place in places], shared.name


def _place(path: Path) -> Path:
    """Only the folder is resolved: a link to a scan keeps the name that the user gave it."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _clashing(names: dict[Path, Path]) -> list[Path]:
    """Case is ignored, as the file systems of Windows and macOS ignore it."""
    counts = Counter(str(name).casefold() for name in names.values())
    return [path for path, name in names.items() if counts[str(name).casefold()] > 1]


def _told_apart(names: dict[Path, Path], longer: Callable[[Path], Path]) -> dict[Path, Path]:
    return names | {path: longer(path) for path in _clashing(names)}
