"""Tells the user which scans show one plant."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Sequence

from plantcept.console import counted, log
from plantcept.experiment.dates import day_number
from plantcept.interfaces import Scan

_MOST_SHOWN = 40


def show_grouping(scans: Sequence[Scan], held_out: Container[str] = ()) -> None:
    """Print each plant with its number of scans and its dates."""
    dates = defaultdict(list)
    for scan in scans:
        dates[scan.plant].append(scan.date)
    if len(dates) == len(scans) and not any(scan.date for scan in scans):
        log.info("  each scan is a plant of its own")
        return
    for plant, own in list(dates.items())[:_MOST_SHOWN]:
        known = sorted(filter(None, own), key=day_number)
        span = ", " + " to ".join(dict.fromkeys((known[0], known[-1]))) if known else ""
        role = "  (validation)" if plant in held_out else ""
        log.info(f"  {plant:<28} {counted(len(own), 'scan')}{span}{role}")
    if len(dates) > _MOST_SHOWN:
        log.info(f"  and {len(dates) - _MOST_SHOWN} more")
