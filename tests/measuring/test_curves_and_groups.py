import numpy as np
import pytest
from scipy import stats

from plantcept import PlantceptError
from plantcept.interfaces import Scan
from plantcept.measuring.curves import growth_curves
from plantcept.measuring.group_table import read_groups
from plantcept.measuring.groups import compare_groups
from plantcept.traits.results import Row


def row(plant, date, value, trait="plant_height", organ_id=None, track=None, unit="mm"):
    organ = "plant" if organ_id is None else "leaf"
    return Row(f"{plant}_{date}", plant, date, organ, organ_id, track, trait, value, unit, "", "")


def test_rates_follow_uneven_dates():
    days = {"2024-03-02": 4, "2024-02-27": 0, "2024-03-12": 14}
    (curve,) = growth_curves([row("a", date, 10 * np.exp(0.1 * day)) for date, day in days.items()])
    values = 10 * np.exp([0, 0.4, 1.4])
    assert [point.day for point in curve.points] == [0, 4, 14]
    assert [point.rate for point in curve.points[1:]] == pytest.approx(np.diff(values) / [4, 10])
    assert [curve.relative_rate, curve.points[2].relative_rate] == pytest.approx([0.1, 0.1])
    assert curve.rate == pytest.approx(np.polyfit([0, 4, 14], values, 1)[0])


def test_curves_follow_tracks_and_skip_what_has_no_rate():
    rows = [row("a", "D100", 7, "leaf_length", 9, 1), row("a", "D100", 9, "leaf_length", 5, 1)]
    rows += [row("a", "D98", 0, "leaf_length", 3, 1), row("a", "D99", None, "leaf_length", 3, 1)]
    for date in ("D98", "D100"):
        rows += [row("a", date, 5, "leaf_azimuth", 3, 1), row("a", date, 5, "leaf_length", 4, None)]
    rows += [row("once", "D01", 1), row("mixed", "D01", 1), row("mixed", "2024-01-01", 2)]
    (curve,) = growth_curves(rows)
    assert [(point.day, point.value) for point in curve.points] == [(98, 0), (100, 8)]
    assert (curve.rate, curve.relative_rate) == (4, None)


def test_intervals_are_students_and_welchs():
    values = {"a": [10, 12, 17], "b": [20, 21, 29, 24], "c": [5]}
    factor = {group: [f"{group}{value}" for value in own] for group, own in values.items()}
    rows = [row(f"{group}{value}", "", value) for group, own in values.items() for value in own]
    (comparison,) = compare_groups({"cultivar": factor}, rows, [])
    a, b, c = comparison.groups
    assert (a.low, a.high) == pytest.approx(stats.ttest_1samp(values["a"], 0).confidence_interval())
    welch = stats.ttest_ind(values["b"], values["a"], equal_var=False).confidence_interval()
    assert (b.difference, b.difference_low, b.difference_high) == pytest.approx((10.5, *welch))
    assert (a.difference, c.plants, c.difference, c.sd, c.low, c.difference_low) == (None, 1, -8, None, None, None)


def test_the_plant_is_the_replicate_and_the_baseline_stays():
    rows = [row("a", "D01", 10, "leaf_length", leaf) for leaf in range(9)] + [row("b", "D01", 20, "leaf_length", 1)]
    rows += [row("a", "D01", 5), row("a", "D03", 9)]
    found = compare_groups({"f": {"absent": ["z"], "g": ["a", "b"]}}, rows, growth_curves(rows))
    (leaves,) = next(each.groups for each in found if each.statistic == "mean of organs")
    (rates,) = next(each.groups for each in found if each.statistic == "growth rate")
    assert (leaves.plants, leaves.mean, leaves.difference, rates.mean) == (2, 15, None, 2)


@pytest.fixture
def groups(tmp_path):
    def read(text):
        (tmp_path / "groups.csv").write_text(text, encoding="utf-8")
        scans = [Scan(f"{plant}_D01", plant, "D01") for plant in ("P01", "P02", "Su\N{COMBINING DIAERESIS}d", "P04")]
        return read_groups(tmp_path / "groups.csv", scans)

    return read


def test_a_groups_table_as_people_write_it(groups):
    factors, notes = groups("Plant ID;Cultivar;Treatment;Notes\n1;A;dry;x\np2;a;Control;\nSüd;B;control;\n9;B;dry;\n")
    assert list(factors) == ["cultivar", "treatment", "cultivar / treatment"]
    assert factors["cultivar"]["A"] == ["P01", "P02"]
    assert [(name, len(plants)) for name, plants in factors["treatment"].items()] == [("Control", 2), ("dry", 1)]
    assert "no scan for 9" in notes[0]
    assert notes[1].endswith("P04")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bench,cultivar\n1,A\n", "no column called plant"),
        ("plant,cultivar\n1,A\n1,B\n", "two values of cultivar"),
        ("plant,cultivar\nX,A\n", "names X, but the scans are of P01"),
        ("plant,notes\n1,A\n", "has no groups"),
    ],
)
def test_a_useless_groups_table_is_refused(groups, text, message):
    with pytest.raises(PlantceptError, match=message):
        groups(text)
