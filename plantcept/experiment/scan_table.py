"""The small table beside the scans that gives their plants and dates."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from plantcept.console import listed, log
from plantcept.errors import PlantceptError
from plantcept.experiment.headings import counts_from_sowing, date_reader, scan_columns
from plantcept.experiment.names import SPLITS, loosely
from plantcept.experiment.table_files import TABLE_NAME
from plantcept.io.formats import SUFFIXES
from plantcept.io.sheets import read_sheet

CHECK = "check"  # the column in which a draft of the table says what is in doubt

_FACTOR = re.compile(r"treatment|genotype|cultivar|variety|accession|species|line|block|condition")
_REPLICATE = re.compile(r"rep(licate)?")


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
        said = _read(table, {name: _spellings(name, path, folder) for path, name in below.items()})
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

    def way_in(cell: str) -> str:
        """A path from another computer or folder is cut down to what fits here."""
        parts = _plain(cell).split("/")
        return next(filter(known.__contains__, ("/".join(parts[at:]) for at in range(len(parts)))), "")

    columns = scan_columns(records[0])
    others = [each for each in records[0] if each == columns.get("scan") or each not in columns.values()]
    found = {each: len({way_in(record[each]) for record in records} - {""}) for each in others}
    heading = max(others, key=lambda each: (found[each], each == columns.get("scan")), default="")
    is_named_so = table.name.lower() == TABLE_NAME
    if not found.get(heading):
        if is_named_so and "scan" not in columns:
            raise PlantceptError(f"has no column called scan or file; its headings are {listed(list(records[0]))}")
        if "scan" in columns:
            log.warning(f"{table} names none of these scans, but {listed([r[columns['scan']] for r in records])}")
        return {}
    columns["scan"] = heading
    own = [each for each in records[0] if each not in columns.values() and each != CHECK]
    if len(columns) == 1 and not is_named_so:
        return {}

    rows: dict[str, TableRow] = {}
    strangers: list[str] = []
    for record, row in zip(records, _parsed(records, columns, own), strict=True):
        if not (way := way_in(record[heading])):
            strangers += filter(None, [record[heading]])
        elif rows.setdefault(way, row) != row:
            raise PlantceptError(f"two rows say different things about {record[heading]}")
    used = {name: way for name, ways in scans.items() if (way := next(filter(rows.__contains__, ways), ""))}
    _refuse_shared_rows(used, rows)
    said = {name: rows[way] for name, way in used.items()}
    _refuse_namesakes(said)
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
        fields = {key: record[heading] for key, heading in columns.items() if record[heading] not in ("", "NA", "#N/A")}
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
            names_plant = _FACTOR.fullmatch(heading) or (_REPLICATE.fullmatch(heading) and not re.search(r"\d", plant))
            if cell and names_plant and loosely(first := values.setdefault((plant, heading), cell)) != loosely(cell):
                raise PlantceptError(
                    f"plant {plant} has two values of {heading}, {first} and {cell}; give each plant a name of its "
                    "own, or rename that column if one plant can have both"
                )
