import numpy as np
import pytest
from scipy import ndimage

from plantcept.plots.rasters import are_pits, filled, interpolate


@pytest.fixture(params=[(1, 1), (1, 9), (23, 17)])
def levels(request):
    return np.random.default_rng(0).normal(size=request.param)


def test_pits_lie_under_the_third_lowest_around_them(levels):
    levels[levels > 0] = np.inf
    third = ndimage.rank_filter(levels, 2, size=5, mode="constant", cval=np.inf)
    np.testing.assert_array_equal(are_pits(levels, 0.3), np.isfinite(third) & (levels < third - 0.3))


def test_levels_are_interpolated_as_by_scipy(levels):
    x, y = np.random.default_rng(1).uniform(-3, 26, (2, 300))
    interpolate(levels, x, y, found := np.empty(300))
    np.testing.assert_allclose(found, ndimage.map_coordinates(levels, [x, y], order=1, mode="nearest"))


def test_gaps_take_after_the_nearest_smoothed_cell(levels):
    is_known = np.indices(levels.shape)[1] < 3
    values = levels * is_known
    sums, weights = (ndimage.gaussian_filter(each, 0.8, output=float, mode="constant") for each in (values, is_known))
    nearest = tuple(ndimage.distance_transform_edt(weights <= 1e-3, return_distances=False, return_indices=True))
    np.testing.assert_allclose(filled(values, is_known), sums[nearest] / weights[nearest])
