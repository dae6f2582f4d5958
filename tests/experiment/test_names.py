import random
from collections import defaultdict
from datetime import date, timedelta

import pytest

from plantcept.experiment.dates import day_number, days_between
from plantcept.experiment.experiment import Experiment
from plantcept.experiment.names import read_names
from plantcept.interfaces import Scan


def experiment_of(paths):
    return Experiment.of([Scan(path, "") for path in paths], read_names(paths, "scans"), {})


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("tomato_A_D04_filtered", "tomato_A:D04"),
        ("tomato_A_day4|tomato_A_6DAS", "tomato_A:D04|tomato_A:D06"),
        ("17_tomato_A_D04", "tomato_A:D04"),
        ("17_tomato_A_D04|18_tomato_A_D05", "tomato_A:D04|tomato_A:D05"),
        ("A2_20220512|A2_2022-05-13|A2_14May2022", "A2:2022-05-12|A2:2022-05-13|A2:2022-05-14"),
        ("12.5.22_A2_cleaned", "A2:2022-05-12"),
        ("A2/D04|D06/A2x", "A2:D04|A2x:D06"),
        ("maize/p1_D04|tomato/p1_D04", "maize/p1:D04|tomato/p1:D04"),
        ("benthi_control_A_D04_centre_filter", "benthi_control_A:D04"),
        ("20180612_DN251.txt.pcd0", "DN251:2018-06-12"),
        ("28.2.23_14_edited_no_rgb_labeled", "14:2023-02-28"),
        ("3_pot 7 2022-05-12", "pot 7:2022-05-12"),
        ("row_D1_day12", "row_D1:D12"),
        ("a week 3", "a:D21"),
        ("tray_20229999|1_maize|line_D22x", "tray_20229999:None|1_maize:None|line_D22x:None"),
        ("IMG_0412|IMG_0413", "IMG_0412:None|IMG_0413:None"),
        ("maize_2024-05-03_plant1|maize_2024-05-03_plant2", "plant1:2024-05-03|plant2:2024-05-03"),
        ("101_WT_D00|102_WT_D00", "101_WT:D00|102_WT:D00"),
        ("C1|D1|D2", "C1:None|D1:None|D2:None"),
        ("A_24.05.03|A_24.05.13", "A:2024-05-03|A:2024-05-13"),
        ("a_01-02-2024|a_13-02-2024", "a:2024-02-01|a:2024-02-13"),
        ("a_01-02-2024|a_01-13-2024", "a:2024-01-02|a:2024-01-13"),
        ("T01_0305_a|T01_0313_a|T02_0305_a", "T01:05-Mar|T01:13-Mar|T02:05-Mar"),
        ("a/day1/scan|a/day2/scan|b/day1/scan", "a:D01|a:D02|b:D01"),
        ("train/a_D01/fused|val/a_D02/fused", "a:D01|a:D02"),
        ("2024-05-01/D1|2024-05-01/D2|2024-05-08/D1", "D1:2024-05-01|D2:2024-05-01|D1:2024-05-08"),
        ("2024-05-01_trial/p1_D04|2024-05-01_trial/p1_D06", "p1:D04|p1:D06"),
        ("p1_D04_2024-05-05|p1_D06_2024-05-07", "p1:2024-05-05|p1:2024-05-07"),
        ("A2_20220512|15.5.22_A2_cleaned", "A2:2022-05-12|A2:2022-05-15"),
        ("plant_1_May_13_2024|plant_2_May_20_2024", "plant_1:2024-05-13|plant_2:2024-05-20"),
        ("2001_05_13_2024", "2001:2024-05-13"),
        ("p1_05.03.2024|p1_05.17.2024", "p1:2024-05-03|p1:2024-05-17"),
        ("B73_D1|B73_D2|B73_WW1", "B73_D1:None|B73_D2:None|B73_WW1:None"),
        ("drought/D01|drought/D02|control/C01", "D01:None|D02:None|C01:None"),
        (
            "2024-03-01_trial/p1_D01|2024-03-01_trial/p1_D05|2024-06-01_trial/p1_D01",
            "2024-03-01_trial/p1:D01|2024-03-01_trial/p1:D05|2024-06-01_trial/p1:D01",
        ),
        ("+N_D04|-N_D06|N_D08", "+N:D04|-N:D06|N:D08"),
    ],
)
def test_names_that_leave_no_doubt(paths, expected):
    experiment = experiment_of(paths.split("|"))
    assert [f"{scan.plant}:{scan.date}" for scan in experiment.scans] == expected.split("|")
    assert not experiment.doubts()


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        ("D1|D2", "place in a tray"),
        ("tray1_D1|tray1_D2", "place in a tray"),
        ("101_WT_D00|102_WT_D04", "running number"),
        ("trial2_2024-05-06_19|trial2_2024-05-07_20", "running number"),
        ("maize_20240506_1015|maize_20240507_1130", "time of day"),
        ("early/p_D01|late/p_D09", "folders"),
        ("Scaniverse 2024-05-06 101502|Scaniverse 2024-05-07 093011", "which plant"),
        ("NewApp_20240506T101502|NewApp_20240507T093011", "which plant"),
        ("P1_D04|p01_D06", "spelt in two ways"),
        ("p1_D04|p1_D06_rescan", "after the date"),
        ("p1_D04|p1_day4|p1_D06", "two scans on one date"),
        ("a_01-02-2024|a_01-03-2024", "either way round"),
        ("A_24.05.20|A_24.05.23", "two ways"),
        ("T1_0101|T1_0102|T2_0101|T2_0102", "plant's name"),
        ("CS_1020_rep1|CS_1020_rep2|CS_1122_rep1|CS_1122_rep2", "plant's name"),
        ("0412_plant1|0412_plant2|0518_plant1|0518_plant2", "plant's name"),
        ("Plant 1 May 20|Plant 2 May 20", "plant's name"),
        ("20240301_p1_D01|20240301_p1_D05|20240601_p1_D01", "two possible dates"),
        ("sown_2024-04-01/p1_2024-05-01|sown_2024-04-15/p1_2024-05-15", "folders"),
        ("WT_14_DAS_1|WT_14_DAS_2|WT_21_DAS_1", "could be the day"),
        ("rep1_2024-05-03_1001|rep1_2024-05-04_1002", "time of day"),
        ("rep1_2024-05-03_101|rep1_2024-05-04_102", "running number"),
        (
            "control/Scaniverse 2024-05-06 101502|control/Scaniverse 2024-05-07 093011|dry/Scan 2024-05-06 111111",
            "which",
        ),
        ("2024-05-06/scan1|2024-05-06/scan2|2024-05-07/scan1", "which plant"),
        ("tray1_D01|tray1_D02", "place in a tray"),
        ("p1_0227|p1_0313|p2_0227|p2_0313", "plant's name"),
    ],
)
def test_names_with_two_readings_make_no_series(paths, cause):
    experiment = experiment_of(paths.split("|"))
    dated = [scan.plant for scan in experiment.scans if scan.date]
    assert len(set(dated)) == len(dated)
    assert cause in experiment.doubts()[0]


PLANTS = (
    *("{t}_plant{k}", "{t}-{k}", "{t}{k}", "{t}_rep{k}", "{t}_{letter}", "p{n}", "Pot {n}", "{n:03}", "{well}"),
    *(
        "{pot}_{t}",
        "{t}_{pot}",
        "{t}/p{k}",
        "{t}/{k}",
        "tray1_{well}",
        "maize_{t}_P{k:02}",
        "{barcode}",
        "{t}_{barcode}",
    ),
)
DATES = (
    *("{d:%Y-%m-%d}", "{d:%Y%m%d}", "{d:%Y_%m_%d}", "{d:%d.%m.%Y}", "{d:%d-%m-%Y}", "{d:%m-%d-%Y}", "{d:%y.%m.%d}"),
    *("{d:%y-%m-%d}", "{d:%y%m%d}", "{d:%d%b%Y}", "{d:%m%d}", "D{day:02}", "D{day}", "day{day}", "{day}DAS"),
    *("{d:%Y%m%d}T{time}", "{d:%Y-%m-%d}_{time}", "{d:%Y-%m-%d}_{time:.4}"),
)
LAYOUTS = (
    *("{plant}_{date}", "{date}_{plant}", "{plant}/{date}", "{date}/{plant}", "trial2_{date}_{plant}"),
    *("{serial}_{plant}_{date}", "{plant}_{date}_cleaned", "{plant}/{date}/fused", "{plant}_{date}_{serial:03}"),
)


def drawn(rng):
    """The path, plant and day of each scan. Treatments may be scanned on different days, or each plant only once."""
    plant, spelling, layout = rng.choice(PLANTS), rng.choice(DATES), rng.choice(LAYOUTS)
    if "/" in plant and not layout.startswith(("{plant}", "{date}/")):
        layout = "{plant}_{date}"
    treatments = rng.choice([["WT"], ["WT", "mut"], ["control", "drought", "heat"], ["B73", "Mo17"], ["T1", "T2"]])
    plants = [(t, k) for t in treatments for k in range(1, rng.randint(2, 6) + 1)]
    start = date(rng.randint(2019, 2025), rng.randint(3, 10), rng.randint(1, 28))
    days = sorted(rng.sample(range(0, 40, 3), rng.randint(2, 6)))
    design = rng.choices(["all", "staggered", "harvested"], [6, 2, 1])[0]
    scans = []
    for n, (t, k) in enumerate(plants, 1):
        own = [days[n % len(days)]] if design == "harvested" else [day for day in days if rng.random() < 0.95]
        scans += [(day + (treatments.index(t) if design == "staggered" else 0), n, t, k) for day in own]
    for serial, (day, n, t, k) in enumerate(sorted(scans), 1):
        well, time = f"{'ABCD'[3 - treatments.index(t)]}{k}", f"{rng.randint(8, 17):02}{rng.randint(0, 59):02}{n:02}"
        name = plant.format(t=t, k=k, n=n, letter="ABCDEF"[k - 1], well=well, pot=100 + n, barcode=1010 + n)
        when = spelling.format(d=start + timedelta(day), day=day, time=time)
        yield layout.format(plant=name, date=when, serial=serial), n, day


def test_no_two_plants_are_ever_merged_and_most_schemes_need_no_table():
    rng, read, trials = random.Random(0), 0, 1500
    for _ in range(trials):
        paths, plants, days = zip(*drawn(rng), strict=True)
        experiment, found = experiment_of(paths), defaultdict(list)
        for scan, plant, day in zip(experiment.scans, plants, days, strict=True):
            found[scan.plant].append((plant, scan.date, day))
        for own in found.values():
            assert len({plant for plant, _, _ in own}) == 1, paths
            dated = [(when, day) for _, when, day in own if when]
            assert all(days_between(dated[0][0], when) == day - dated[0][1] for when, day in dated), paths
        is_dated = all(scan.date for scan in experiment.scans)
        read += len(found) == len(set(plants)) and is_dated and not experiment.doubts()
    assert read >= 0.8 * trials


PIECES = (
    *("2024", "24", "05", "13", "0305", "101502", "20240229", "1", "٣", "²", "T", "D", "day", "das", "May", "p", "WT"),
    *("scan", "train", "_cleaned", "é", "İ", "ſ", "+", "(", ")", ":", *"__--.. //"),  # noqa: RUF001
)


def check_any_names(rng):
    pieces = rng.choices(PIECES, k=rng.randint(1, 12))
    paths = ["".join(rng.choice(PIECES) if rng.random() < 0.15 else each for each in pieces) for _ in range(5)]
    paths = [path for path in dict.fromkeys(paths) if all(path.split("/"))]
    scans = experiment_of(paths).scans
    assert all(scan.plant for scan in scans), paths
    dated = [(scan.plant, day_number(scan.date)) for scan in scans if scan.date]
    assert len(set(dated)) == len(dated), paths


def test_any_names_give_a_reading():
    rng = random.Random(0)
    for _ in range(2000):
        check_any_names(rng)
