"""Reads from a batch's paths which scans show one plant.

Every part of a path belongs to the plant's name, except its date, a time of day, a running number, and words such as
"scans" or "cleaned". Where the paths could be read in two ways, the reading says so.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from plantcept.experiment.dates import day_number
from plantcept.experiment.name_dates import Dated, find_dates

SPLITS: dict[str, Literal["train", "val", "test"]] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}

_MARKS = "_ -."
_GAP = "( - |[ _]+|[-.])"  # beside a date. A further minus sign belongs to the name, as in -N
_GAP_BEFORE, _GAP_AFTER = re.compile(f"{_GAP}$"), re.compile(f"^{_GAP}")
_PROCESSING = (
    "edited|labell?ed|annotated|segmented|filter(?:ed)?|clean(?:ed)?|corrected|fixed|raw|cropped|no_rgb|cloud|copy"
)
_PROCESSED = re.compile(
    rf"^({_PROCESSING})( of)?[_ .-]+(?=.)|(\.(txt|ply|pcd|xyz|las|obj)\d*|[_ .-]+({_PROCESSING}))+$", re.IGNORECASE
)
_GENERIC = re.compile(  # what programs call a file or a folder
    rf"(?:[ _.-]|{_PROCESSING}|{'|'.join(SPLITS)}|3d|scan(?:s|ner)?|app|data|points?|clouds|model|mesh|textured|object|"
    "export|outputs?|inputs?|results?|files?|capture|untitled|new|dense|fused|splats?|ply|img|scene|project|"
    "scaniverse|polycam|kiri|engine|luma|realityscan|metashape|qlone|widar|record)*",
    re.IGNORECASE,
)
_PLANT_WORD = re.compile(
    r"((?<![^\W_])(plant|pot|pl?|ind|id|sample)|[^\W_][ _/-]rep(licate)?)[ _#-]?\d+(?![^\W_])", re.IGNORECASE
)
_LETTER = re.compile(r"[^\W_][ _-][a-z](?![^/])", re.IGNORECASE)
_PLANT_NUMBER = re.compile(
    rf"{_PLANT_WORD.pattern}|{_LETTER.pattern}|(?<![^\W_])[a-z](\d|0\d+)(?![^\W_])|[^\W_][ _-]\d{{1,3}}$", re.IGNORECASE
)
_BATCH = re.compile(r"(?<![^\W_])(block|trial|exp|batch|run|cam|^rep|^replicate)[ _-]?\d+", re.IGNORECASE)
_TREATMENTS = 3  # more than so many are seldom compared without replicates
_CLOCK = re.compile(r"[_ -](?:[01]\d|2[0-3])(?P<mark>[_.-]?)[0-5]\d(?:(?P=mark)[0-5]\d)?(?![^\W_]|-\d\d-\d\d)")
_LEADING, _TRAILING = re.compile(r"\d+(?=[_ -].*[^\W_])"), re.compile(r"(?<![^\W_])(scan)?\d+$|\(\d+\)$", re.I)


@dataclass(frozen=True)
class Reading:
    """With a `doubt`, plant and date are only the best guess. The two flags say which of them it concerns."""

    plant: str
    date: str | None = None
    sown: str | None = None
    doubt: str = ""
    is_plant_sure: bool = True
    is_date_sure: bool = True


class _Key(NamedTuple):
    """The parts of a path that may name its plant."""

    folders: tuple[str, ...]
    leading: str = ""  # a number
    before: str = ""  # the date
    clock: str = ""  # digits after the date that may be a time of day
    after: str = ""
    trailing: str = ""  # a number

    @property
    def name(self) -> str:
        return "_".join(filter(None, self[1:]))

    @property
    def path(self) -> str:
        return "/".join(filter(None, (*self.folders, self.name)))


@dataclass
class _Scan:
    path: str
    key: _Key
    dated: Dated
    doubt: str = ""


def read_names(paths: Sequence[str], parent: str = "") -> list[Reading]:
    """`paths` have no suffix, and start below the folder `parent`, which is the nearest that holds them all."""
    paths = [unicodedata.normalize("NFC", path) for path in paths]  # macOS spells accents apart
    found = find_dates(paths, _names_plants)
    if not any(found) and (own := find_dates([parent], _names_plants)[0]) and _is_generic(own.before + own.after):
        found = [replace(own, before="", after=f"/{path}") for path in paths]
    scans = {at: _Scan(paths[at], _key(dated, parent), dated) for at, dated in enumerate(found) if dated}
    for part in ("clock", "leading", "trailing"):
        _drop_if_running(part, [scan for scan in scans.values() if getattr(scan.key, part)])
    _doubt_look_alikes(list(scans.values()))
    _doubt_nameless(list(scans.values()))

    keys = [scans[at].key if at in scans else _undated_key(path) for at, path in enumerate(paths)]
    plants = _shortest_names(keys)
    return [_reading(plants[key], scans.get(at)) for at, key in enumerate(keys)]


def without_processing(name: str) -> str:
    """A name less the words that programs and people add to a copy, such as "_cleaned" or ".txt"."""
    return _PROCESSED.sub("", name)


def loosely(name: str) -> str:
    """Without case, separators or leading zeros."""
    parts = re.findall(r"\d+|[^\W\d_]+|[+]|^-|-$", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(part.lstrip("0") or "0" if part.isdecimal() else part for part in parts)


def _reading(plant: str, scan: _Scan | None) -> Reading:
    if scan is None:
        return Reading(plant)
    dated = scan.dated
    is_sure = not scan.doubt and dated.is_surely_a_date
    return Reading(plant, dated.date, dated.sown, dated.doubt or scan.doubt, is_sure, not dated.doubt)


def _undated_key(path: str) -> _Key:
    *folders, name = path.split("/")
    return _Key(tuple(folders), before=name)


def _key(dated: Dated, parent: str) -> _Key:
    clock = None if dated.has_time else _CLOCK.match(dated.after)
    *above, before = dated.before.split("/")
    after, *below = dated.after[clock.end() if clock else 0 :].split("/")
    before, after = _GAP_BEFORE.sub("", before), _GAP_AFTER.sub("", without_processing(after))
    if below:  # a folder has the date
        above += ["_".join(filter(None, (before, after))), *below[:-1]]
        before, after = below[-1], ""
    before, after = ("" if _is_generic(part) else part for part in (without_processing(before), after))
    folders = [folder for folder in above if not _is_generic(folder)]
    if not before and not after and not folders and not _is_generic(parent):
        folders = [parent]
    leading = _LEADING.match(before)
    before = before[leading.end() + 1 :] if leading else before
    trailing = _TRAILING.search(after) if before or after[:1].isalpha() else None
    after = _GAP_BEFORE.sub("", after[: trailing.start()]) if trailing else after
    if not before and not leading:  # a name is the same on either side of the date
        before, after = after, ""
    numbers = [match[0].lstrip(_MARKS) if match else "" for match in (leading, clock, trailing)]
    return _Key(tuple(folders), numbers[0], before, numbers[1], after, numbers[2])


def _is_generic(text: str) -> bool:
    return bool(_GENERIC.fullmatch(text))


def _names_plants(names: Collection[str]) -> bool:
    """Whether these plainly stand for single plants, as plant1 and tomato_A do, or WT1 beside WT2. WT does not."""
    names = {re.sub(r"[ _.-]{2,}", "_", _BATCH.sub("", without_processing(name))).strip(_MARKS + "/") for name in names}
    shapes = Counter(re.sub(r"\d+", "0", name) for name in names)
    return all(_PLANT_NUMBER.search(name) or shapes[re.sub(r"\d+", "0", name)] > 1 for name in names)


def _grouped(scans: Iterable[_Scan], key: Callable[[_Key], Hashable]) -> list[list[_Scan]]:
    groups = defaultdict(list)
    for scan in scans:
        groups[key(scan.key)].append(scan)
    return list(groups.values())


def _shares_a_date(scans: Sequence[_Scan]) -> bool:
    return len({scan.dated.date for scan in scans}) < len(scans)


def _drop_if_running(part: str, scans: list[_Scan]) -> None:
    """Take a number out of the keys if it counts the scans or tells the time, rather than naming the plants."""

    def rest(key: _Key) -> _Key:
        return key._replace(**{part: ""})  # type: ignore[arg-type]

    kept, dropped = _grouped(scans, lambda key: key), _grouped(scans, rest)
    numbers = {int(re.sub(r"\D", "", getattr(scan.key, part))) for scan in scans}
    others = [rest(own[0].key).path for own in dropped]
    is_worded, is_named = all(map(_PLANT_WORD.search, others)), _names_plants(others)
    recurs = 2 * sum(len(own) for own in kept if len({scan.dated.date for scan in own}) > 1) > len(scans)
    collides = any(map(_shares_a_date, dropped))
    if part == "clock":
        has_seconds = all(len(re.sub(r"\D", "", scan.key.clock)) == 6 for scan in scans)
        are_spread = max(numbers, default=0) - min(numbers, default=0) >= 2 * len(numbers)  # unlike plants' numbers
        is_time = not recurs and not collides and are_spread and (has_seconds or is_named)
        is_plain = is_worded or is_time or (is_named and len(kept) == len(dropped))
        for scan in scans if is_plain else ():
            scan.dated = replace(scan.dated, has_time=True)
    else:
        # A few names such as T1 and T2 may be treatments, whose plants are numbered and each scanned once.
        is_lettered = part == "leading" and all(map(_LETTER.search, others))
        is_sure = is_worded or is_lettered or (is_named and len(numbers) == len(scans) and len(others) > _TREATMENTS)
        is_plain = is_sure and not collides and len(kept) == len(scans) and all(_counts_up(o, part) for o in dropped)
    links_dates = len(dropped) < len(kept) and any(len({scan.dated.date for scan in own}) > 1 for own in dropped)
    is_open = not is_plain and not recurs and links_dates and (is_named or not collides)
    other = "a time of day" if part == "clock" else "a running number"
    doubt = f"a number such as {getattr(scans[0].key, part)} could be {other} or the plant's" if is_open else ""
    for scan in scans:
        scan.doubt = scan.doubt or doubt
        if is_plain or (is_open and (is_named or part == "clock")):
            scan.key = rest(scan.key)


def _counts_up(scans: list[_Scan], part: str) -> bool:
    in_time = sorted(scans, key=lambda scan: day_number(scan.dated.date))
    return all(a < b for a, b in pairwise(int(re.sub(r"\D", "", getattr(scan.key, part))) for scan in in_time))


def _doubt_look_alikes(scans: list[_Scan]) -> None:
    """Two plants that are never scanned on one date may be one, if their names differ by little."""
    for own in _grouped(scans, lambda key: loosely(key.path)):
        _doubt_if_one_plant(own, "one name is spelt in two ways", join=True)
    named = [scan for scan in scans if _PLANT_NUMBER.search(scan.key.before)]
    for own in _grouped(named, lambda key: key._replace(after="", trailing="")):
        if not all(_PLANT_NUMBER.search(scan.key.after) for scan in own):
            _doubt_if_one_plant(own, "the words after the date may or may not name the plant", join=False)
    for own in _grouped((scan for scan in scans if scan.key.name), lambda key: key.name):
        spans = sorted(sorted(day_number(s.dated.date) for s in each) for each in _grouped(own, lambda key: key))
        if all(earlier[-1] < later[0] for earlier, later in pairwise(spans)):
            _doubt_if_one_plant(own, "the folders may hold different plants, or one at different times", join=False)


def _doubt_if_one_plant(scans: list[_Scan], doubt: str, join: bool) -> None:
    """`join` says whether one plant is the better guess."""
    if len({scan.key for scan in scans}) > 1 and not _shares_a_date(scans):
        for scan in scans:
            scan.doubt, scan.key = scan.doubt or doubt, scans[0].key if join else scan.key


def _doubt_nameless(scans: list[_Scan]) -> None:
    """An app calls every scan by one word and the time, or counts the scans of a day."""
    plants = _grouped(scans, lambda key: key)
    numbered = sum(bool(re.search(r"\d", own[0].key.path)) for own in plants)
    for own in plants:
        key, is_stamped = own[0].key, all(scan.dated.has_time for scan in own)
        is_named = _PLANT_NUMBER.search(key.path) or (numbered > 1 and re.search(r"\d", key.path))
        word = re.sub(r"[\d() _-]+$", "", key.name)
        is_counted = word and _is_generic(word) and not key.folders
        if len(own) > 1 and (not key.path or is_counted or (is_stamped and not is_named)):
            for scan in own:
                scan.doubt, scan.key = "the names do not say which plant it is", _undated_key(scan.path)
        elif not key.path:
            own[0].key = _undated_key(own[0].path)


def _shortest_names(keys: Sequence[_Key]) -> dict[_Key, str]:
    """A name for each plant that no other has, without the parts that tell none apart."""
    distinct = list(dict.fromkeys(keys))
    befores = {key[:3] for key in distinct if key.after}
    endings = defaultdict(set)
    for key in distinct:
        endings[key[1:3]].add(key[3:])

    def short(key: _Key) -> str:
        is_ending_named = _PLANT_NUMBER.search(key.after) and not _PLANT_NUMBER.search(key.before)
        if key.before and len(endings[key[1:3]]) == 1 and not is_ending_named and not key.trailing:
            return key._replace(clock="", after="").name
        if is_ending_named and len(befores) == 1:
            return key._replace(leading="", before="").name
        return key.name or key.folders[-1]

    names = {key: short(key) for key in distinct}
    names = _lengthened(names, {key: "/".join((*key.folders, name)) for key, name in names.items() if key.name})
    names = _lengthened(names, {key: key.path for key in names})
    return _lengthened(names, {key: f"{key.path}.{number}" for number, key in enumerate(names, 1)})


def _lengthened(names: dict[_Key, str], longer: dict[_Key, str]) -> dict[_Key, str]:
    counts = Counter(names.values())
    return {key: name if counts[name] == 1 else longer.get(key, name) for key, name in names.items()}
