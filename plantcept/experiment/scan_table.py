"""The small table beside the scans that gives their plants and dates."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from plantcept.console import listed, log
from plantcept.errors import PlantceptError
from plantcept.experiment.dates import spelt_dates
from plantcept.experiment.headings import counts_from_sowing, date_reader, plain_heading, scan_columns
from plantcept.experiment.names import SPLITS, loosely
from plantcept.experiment.table_files import TABLE_NAME, sheet_headings
from plantcept.io.formats import SUFFIXES
from plantcept.io.sheets import read_sheet

CHECK = "check"  # the column in which a draft of the table says what is in doubt

_FACTOR = re.compile(r"treatment|trt|group|genotype|cultivar|variety|accession|species|line|block|condition|experiment")
_MISSING = "", "-", "?", "na", "n/a", "#n/a", "nan"
_REPLICATE = re.compile(r"rep(licate)?")
_NUMBERED = re.compile(r"\D+\d+")
_REPEAT = re.compile(r"repeat|rescan")
_OF_ONE_SCAN = re.compile(r"(note|comment|remark)s?|time|operator|view|side|scanner|")


@dataclass(frozen=True)
class TableRow:
    """`fields` are those of a `Scan`, and `own` holds the columns that plantcept has no use for."""

    fields: Mapping[str, str]
    own: Mapping[str, str]
    may_repeat: bool = False  # another row with its plant and date is a repeated scan


def table_rows(tables: Sequence[Path], names: Mapping[Path, str]) -> dict[str, TableRow]:
    """What these tables say of each scan, by its name."""
    rows: dict[str, TableRow] = {}
    source: dict[str, Path] = {}
    for table in tables:
        folder = table.parent.absolute()
        below = {path: name for path, name in names.items() if path.absolute().is_relative_to(folder)} or names
        scans = {name: _spellings(name, path, folder) for path, name in below.items()}
        try:
            said = _read(table, scans)
        except PlantceptError:
            if _is_table_of(table, scans):
                raise
            log.info(f"{table} is no table of these scans, so it gives no plants or dates")
            continue
        for name, row in said.items():
            earlier = rows.get(name, row)
            if any(row.fields.get(key, value) != value for key, value in earlier.fields.items()):
                raise PlantceptError(f"{source[name]} and {table} say different things about {name}; keep one of them")
            fields, own = {**earlier.fields, **row.fields}, {**earlier.own, **row.own}
            rows[name], source[name] = TableRow(fields, own, earlier.may_repeat or row.may_repeat), table
        given = {key for row in said.values() for key in row.fields} & {"plant", "date"}
        if lacking := [
            name for name in below.values() if given and not (name in said and given <= {*said[name].fields})
        ]:
            log.info(f"  it lacks {listed(lacking)}, or a cell of theirs; their names are read instead")
    return rows


def _read(table: Path, scans: Mapping[str, Sequence[str]]) -> dict[str, TableRow]:
    """What a table says of each scan that it names. `scans` holds the ways to name each, the most exact first.

    It is empty for a table that is about something else.
    """
    records = read_sheet(table)
    try:
        if not records and table.name.lower() == TABLE_NAME:
            log.warning(f"{table} has no rows below its headings")
        return _rows(table, records, scans) if records else {}
    except PlantceptError as error:
        raise PlantceptError(f"{table}: {error}") from None


def _is_table_of(table: Path, scans: Mapping[str, Sequence[str]]) -> bool:
    """Whether a file that cannot be read was meant to give these scans' plants or dates."""
    if table.name.lower() == TABLE_NAME:
        return True
    if not any(scan_columns([heading]).keys() - {"scan"} for heading in sheet_headings(table)):
        return False
    known = {way for ways in scans.values() for way in ways}
    with table.open(encoding="utf-8-sig", errors="replace") as file:
        cells = (cell for line in file for cell in re.split(r'[\t;|,"]', line))
        return any(_known_part(cell, known) for cell in cells)


def _known_part(cell: str, known: Container[str]) -> str:
    """The end of a path that names a scan here, or "". The path may come from another computer or folder."""
    parts = _plain(cell).split("/")
    return next((end for at in range(len(parts)) if (end := "/".join(parts[at:])) in known), "")


def _spellings(name: str, path: Path, folder: Path) -> list[str]:
    """How a table in `folder` may name a scan, the most exact first."""
    path, folder = path.absolute(), folder.absolute()
    files = [path.relative_to(folder).as_posix()] if path.is_relative_to(folder) else []
    files += [path.name]
    suffix = path.suffix if path.suffix.lower() in SUFFIXES else ""
    ways = [each for file in files for each in (file, file.removesuffix(suffix))]
    return list(map(_plain, [path.as_posix(), *ways[:-2], name + suffix, name, *ways[-2:]]))


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split()).replace("\\", "/").removeprefix("./").casefold()


def _rows(table: Path, records: list[dict[str, str]], scans: Mapping[str, Sequence[str]]) -> dict[str, TableRow]:
    known = {way for ways in scans.values() for way in ways}
    columns = scan_columns(records[0])
    others = [each for each in records[0] if each == columns.get("scan") or each not in columns.values()]
    found = {each: len({_known_part(record[each], known) for record in records} - {""}) for each in others}
    if not found.get(heading := columns.get("scan", "")):
        # Any other column may name the scans, unless it only holds numbers, as that of replicates does.
        worded = [each for each in others if not all(record[each].isdecimal() for record in records)]
        heading = max(worded, key=found.__getitem__, default="")
    else:
        heading = max((each for each in others if "scan" in scan_columns([each])), key=found.__getitem__)
    is_named_so = table.name.lower() == TABLE_NAME
    if not found.get(heading):
        if is_named_so and "scan" not in columns:
            raise PlantceptError(f"has no column called scan or file; its headings are {listed(list(records[0]))}")
        if "scan" not in columns:
            log.info(f"{table} names no scans, so it gives no plants or dates")
        else:
            log.warning(f"{table} names none of these scans, but {listed([r[columns['scan']] for r in records])}")
        return {}
    columns["scan"] = heading
    own = [each for each in records[0] if each not in columns.values() and each != CHECK]
    if len(columns) == 1 and not is_named_so:
        return {}

    rows: dict[str, TableRow] = {}
    strangers: list[str] = []
    for record, row in zip(records, _parsed(records, columns, own), strict=True):
        if not (way := _known_part(record[heading], known)):
            strangers += filter(None, [record[heading]])
        elif rows.setdefault(way, row) != row:
            raise PlantceptError(f"two rows say different things about {record[heading]}")
    used = {name: way for name, ways in scans.items() if (way := next(filter(rows.__contains__, ways), ""))}
    _refuse_shared_rows(used, rows)
    said = {name: rows[way] for name, way in used.items()}
    _refuse_namesakes(said)
    _refuse_unlike_repeats(said)
    log.info(f"{', '.join(each for each in columns if each != 'scan') or 'nothing'} taken from {table}")
    if own:
        log.info(f"  kept as your own columns, and not used: {', '.join(own)}")
    if strangers:
        log.info(f"  it also names scans that are not here: {listed(strangers)}")
    return said


def _parsed(records: list[dict[str, str]], columns: dict[str, str], own: Sequence[str]) -> Iterator[TableRow]:
    dated = [key for key in ("date", "sown") if key in columns]
    cells = [record[columns[key]] for record in records for key in dated]
    readers = {key: date_reader(columns[key], cells) for key in dated}
    may_repeat = "pot" not in columns.get("plant", "pot")  # a pot may hold two plants
    for record in records:
        fields = {key: record[heading] for key, heading in columns.items() if record[heading].lower() not in _MISSING}
        name = fields.pop("scan", "")
        if not name:
            yield TableRow({}, {})
            continue
        try:
            fields |= {key: read(fields[key]) for key, read in readers.items() if key in fields}
            if "split" in fields and fields["split"].lower() not in SPLITS:
                raise PlantceptError(f"{fields['split']!r} is not train, val or test")
        except PlantceptError as error:
            raise PlantceptError(f"{name}: {error}") from None
        if "split" in fields:
            fields["split"] = SPLITS[fields["split"].lower()]
        if "date" in fields and counts_from_sowing(columns["date"]):
            fields["sown"] = "D00"
        yield TableRow(fields, {each: record[each] for each in own}, may_repeat and "plant" in fields)


def _refuse_shared_rows(used: Mapping[str, str], rows: Mapping[str, TableRow]) -> None:
    names = defaultdict(list)
    for name, way in used.items():
        names[way].append(name)
    for way, own in names.items():
        if len(own) > 1 and rows[way].fields.keys() & {"plant", "date"}:
            raise PlantceptError(f"{way} could be {listed(own)}; give each a row, with its folder and suffix")


def _refuse_namesakes(rows: Mapping[str, TableRow]) -> None:
    """Plants are often numbered from 1 in each treatment, or called by their genotype and told apart by replicate."""
    values: dict[tuple[str, str], str] = {}
    spelt: dict[str, str] = {}
    for row in rows.values():
        if not (plant := row.fields.get("plant")):
            continue
        if (other := spelt.setdefault(loosely(plant), plant)) != plant:
            log.warning(f"{other} and {plant} are taken for two plants; spell them alike if they are one")
            spelt[loosely(plant)] = plant
        for heading, cell in row.own.items():
            words = plain_heading(heading)
            names_plant = _FACTOR.fullmatch(words) or (_REPLICATE.fullmatch(words) and not _NUMBERED.fullmatch(plant))
            if cell and names_plant and loosely(first := values.setdefault((plant, heading), cell)) != loosely(cell):
                raise PlantceptError(
                    f"plant {plant} has two values of {heading}, {first} and {cell}; give each plant a name of its "
                    "own, or rename that column if one plant can have both"
                )


def _refuse_unlike_repeats(rows: Mapping[str, TableRow]) -> None:
    """Two scans of one plant on one date should agree in all but their notes, unless a column calls them repeats."""
    first: dict[tuple, tuple[str, dict[str, str]]] = {}
    for name, row in rows.items():
        own = {plain_heading(heading): cell for heading, cell in row.own.items()}
        if "plant" not in row.fields or any(_REPEAT.search(each) or _REPLICATE.fullmatch(each) for each in own):
            continue
        facts = {each: loosely(cell) for each, cell in own.items() if not _OF_ONE_SCAN.fullmatch(each)}
        # Without a date in the table, the same file name in two folders has the same date.
        folder, _, file = name.rpartition("/")
        when = row.fields.get("date") or (spelt_dates(file) and not spelt_dates(folder) and file) or name
        other, theirs = first.setdefault((row.fields["plant"], when), (name, facts := facts | {"folder": folder}))
        if differing := [each for each in facts if facts[each] != theirs[each]]:
            raise PlantceptError(
                f"{other} and {name} have one plant and date, but differ in {listed(differing)}; give two plants two "
                "names, or add a column called repeat if they are one"
            )
