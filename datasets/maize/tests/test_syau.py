import numpy as np
import pytest
from plantcept_maize.syau import SyauMaize

from plantcept import PlantceptError


def test_reads_the_real_scan(real_data):
    dataset = SyauMaize(real_data / "originals")
    (scan,) = dataset.scans()
    cloud, table = dataset.read(scan), np.loadtxt(scan.path)
    np.testing.assert_array_equal(cloud.coord, table[:, :3])
    np.testing.assert_allclose(cloud.normal, table[:, 3:6], atol=1e-6)
    np.testing.assert_array_equal(np.maximum(cloud.instance, 0), table[:, 6])
    np.testing.assert_array_equal(cloud.segment, table[:, 6] > 0)


@pytest.mark.parametrize(
    ("change", "found"),
    [(lambda table: table[:, :3], "no labels"), (lambda table: np.c_[table, table[:, 3] > 0], "only classes")],
)
def test_a_last_column_without_leaves_is_refused(miniature, change, found):
    made = miniature("syau-maize")
    made.rewrite("LD502*", change)
    with pytest.raises(PlantceptError, match=f"but found {found}"):
        made.read_all()
