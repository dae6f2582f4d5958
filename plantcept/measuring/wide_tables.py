"""The tables with a row for each plot, plant or organ, and a column for each trait."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from plantcept.interfaces import Scan
from plantcept.measuring.structure import Structure
from plantcept.traits.results import Canopy, Record, Row

Columns = Mapping[str, Mapping[str, str]]  # the user's own, for each scan

_UNITS = {"count": "", "ratio": "", "1/scan units": "per scan unit"}
_OF_AN_ORGAN = "organ", "organ_id", "track_id", "parent", "x", "y", "z"


def by_plant(rows: Iterable[Row], columns: Columns) -> list[Record]:
    """A trait of an organ that the scan lacks has a row without an id too, and belongs to no plant."""
    scans = defaultdict(list)
    for row in rows:
        if row.organ_id is None and (row.organ in ("plant", "stem") or row.value is not None):
            scans[row.scan].append(row)
    return _with_own_columns([_of_scan(own[0]) | _values(own) for own in scans.values()], columns)


def by_organ(rows: Iterable[Row], structures: Mapping[str, Structure], columns: Columns) -> list[Record]:
    """A truss has no traits, but gets a row as the parent of its fruit."""
    scans: dict[str, dict[tuple, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.organ_id is not None:
            scans[row.scan][row.organ, row.organ_id].append(row)
    records: list[Record] = []
    for scan, organs in scans.items():
        attached = {each[:2]: each._asdict() for each in structures[scan].attachments} if scan in structures else {}
        start = _of_scan(next(iter(organs.values()))[0]) | dict.fromkeys(_OF_AN_ORGAN)
        for (organ, id), own in organs.items():
            names = {"organ": organ, "organ_id": id, "track_id": own[0].track_id}
            records.append(start | attached.pop((organ, id), {}) | names | _values(own))
        records += [start | each | {"flag": ""} for each in attached.values()]
    return _with_own_columns(records, columns)


def by_plot(canopies: Mapping[Scan, Canopy], columns: Columns) -> list[Record]:
    records: list[Record] = [
        {
            "scan": scan.name,
            "plot": scan.plant,
            "date": scan.date or "",
            "plant_count": canopy.plants,
            "row_count": canopy.rows,
            heading_of("plant_spacing", canopy.unit): canopy.plant_spacing,
            heading_of("row_spacing", canopy.unit): canopy.row_spacing,
            heading_of("ground_area", f"{canopy.unit}2"): canopy.ground_area,
            "cover": canopy.cover,
            "leaf_area_index": canopy.leaf_area_index,
            "mean_leaf_inclination_deg": canopy.mean_leaf_inclination,
            **{f"leaf_share_{10 * at}_{10 * at + 10}_deg": share for at, share in enumerate(canopy.leaf_angles)},
            "flag": canopy.flag,
        }
        for scan, canopy in canopies.items()
    ]
    return _with_own_columns(records, columns)


def _with_own_columns(records: Sequence[Record], columns: Columns) -> list[Record]:
    """Each record with every heading: three that name its scan, then the user's, then the rest, and `flag` last."""
    headings = list(dict.fromkeys(heading for record in records for heading in record if heading != "flag"))
    own = {
        heading: f"own_{heading}" if heading in (*headings, *_OF_AN_ORGAN, "flag") else heading
        for heading in dict.fromkeys(heading for cells in columns.values() for heading in cells if heading)
    }
    blank = dict.fromkeys([*headings[:3], *own.values(), *headings[3:], "flag"])
    return [
        blank | record | {name: columns.get(record["scan"], {}).get(heading, "") for heading, name in own.items()}
        for record in records
    ]


def heading_of(trait: str, unit: str) -> str:
    """Such as leaf_area_mm2, which R and pandas take as it is."""
    return "_".join([trait, *_UNITS.get(unit, unit).replace("/", " per ").split()])


def _of_scan(row: Row) -> Record:
    return {"scan": row.scan, "plant": row.plant, "date": row.date}


def _values(rows: Sequence[Row]) -> Record:
    """Each reason is given once, with the traits that it concerns."""
    reasons = defaultdict(list)
    for row in rows:
        for reason in row.flag.split("; ") if row.needs_a_look else ():
            reasons[reason].append(row.trait)
    flag = "; ".join(f"{reason} ({', '.join(traits)})" for reason, traits in reasons.items())
    return {heading_of(row.trait, row.unit): row.value for row in rows} | {"flag": flag}
