import pytest

from plantcept import PlantceptError
from plantcept.interfaces import Scan
from plantcept.training.benchmark.recipe import Recipe
from plantcept.training.benchmark.splits import split_plants


def scans(count, test=0, val=0):
    splits = ["test"] * test + ["val"] * val + ["train"] * (count - test - val)
    return [Scan(f"p{n:02}_{day}", f"p{n:02}", split=split) for n, split in enumerate(splits) for day in (1, 2)]


@pytest.mark.parametrize("count", range(2, 30))
def test_some_plants_are_tested_and_others_trained_on(count):
    (split,) = split_plants(scans(count), Recipe(), None, None)
    held = split.test + split.validation
    assert len(set(held)) == len(held) < count
    assert abs(len(split.test) - count / 5) < 1 and bool(split.validation) == (count > 3)


def test_folds_test_each_plant_once():
    splits = split_plants(scans(11), Recipe(), 3, None)
    assert sorted(plant for split in splits for plant in split.test) == [f"p{n:02}" for n in range(11)]
    assert all(split.validation and not set(split.validation) & set(split.test) for split in splits)


def test_folds_leave_a_test_split_alone():
    splits = split_plants(scans(8, test=2), Recipe(), 3, None)
    assert all(split.test == ["p00", "p01"] for split in splits)
    assert sorted(plant for split in splits for plant in split.validation) == [f"p{n:02}" for n in range(2, 8)]


def test_own_and_named_validation_plants_are_kept():
    assert split_plants(scans(8, val=2), Recipe(), None, None)[0].validation == ["p00", "p01"]
    assert split_plants(scans(8, test=1), Recipe(), None, [])[0].validation == []
    with pytest.raises(PlantceptError, match="p00"):
        split_plants(scans(8, test=1), Recipe(), None, ["p00"])


@pytest.mark.parametrize("too_few", [scans(1), scans(3, test=3), scans(2, test=1, val=1)])
def test_a_plant_must_be_left_to_train_on(too_few):
    with pytest.raises(PlantceptError, match="a plant to train on"):
        split_plants(too_few, Recipe(), None, None)
