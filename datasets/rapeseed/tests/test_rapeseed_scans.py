import numpy as np
import pytest
from plantcept_rapeseed.real import RapeseedScans

from plantcept import PlantceptError


def test_exchanged_ids_are_noticed_and_labels_put_them_right(miniature):
    made = miniature("rapeseed-scans")
    made.rewrite("c.txt", lambda table: np.c_[table[:, :3], 1 - table[:, 3]])
    with pytest.raises(PlantceptError, match='--labels "leaf=0,stem=1"'):
        made.read_all()
    dataset = RapeseedScans(made.root, "leaf=0,stem=1")
    cloud = dataset.read(next(scan for scan in dataset.scans() if scan.split == "test"))
    assert cloud.classes[0].name == "leaf"
    np.testing.assert_array_equal(cloud.segment == 0, made.truths[2].names == "leaf")
