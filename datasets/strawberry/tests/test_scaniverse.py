import numpy as np
import pytest
from plantcept_strawberry.scaniverse import ScaniverseStrawberry, isolated

RNG = np.random.default_rng(0)
SHEET = np.c_[RNG.uniform(0, 100, (2000, 2)), np.zeros(2000)]
COORD = np.r_[SHEET, RNG.uniform([0, 0, 30], 100, (10, 3))]


@pytest.mark.parametrize("scale", [1e-3, 1])
def test_the_filter_takes_the_floating_points_in_any_unit(scale):
    coord = scale * np.r_[COORD, [[np.nan] * 3]]
    assert np.flatnonzero(isolated(coord)).tolist() == list(range(2000, 2010))


@pytest.mark.parametrize(("folder", "points"), [("train", 2000), ("", 2000), ("val", 2010), ("test", 2010)])
def test_scans_for_scoring_stay_whole_and_any_loss_is_announced(tmp_path, caplog, folder, points):
    (tmp_path / folder).mkdir(exist_ok=True)
    number = np.arange(len(COORD))
    np.savetxt(tmp_path / folder / "a.txt", np.c_[COORD, RNG.integers(0, 256, COORD.shape), 1 + number % 2, number % 6])
    dataset = ScaniverseStrawberry(tmp_path)
    cloud = dataset.read(dataset.scans()[0])
    assert cloud.segment.tolist() == [1, 2] * (points // 2)
    assert set(cloud.instance) == {-1, 0, 2, 4}
    assert ("10 of 2,010 points" in caplog.text) == (points == 2000)
