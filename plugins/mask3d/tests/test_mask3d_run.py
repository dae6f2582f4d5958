import numpy as np
import pytest

import plantcept


@pytest.fixture(scope="module")
def segmenter(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("scans"), np.random.default_rng(0)
    label = np.arange(200) % 4 + 2
    for plant in "ab":
        np.savetxt(folder / f"{plant}.txt", np.c_[rng.normal(size=(200, 3)) + 8 * np.eye(4)[label - 2, :3], label])
    run = plantcept.train(
        folder, labels="stem=2,leaf=3+", up="+z", out=tmp_path_factory.mktemp("runs") / "run", head="mask3d",
        head_options={"queries": 15}, model_options={"widths": [8, 8], "depths": [1, 1]}, steps=2, views=2,
    )  # fmt: skip
    return plantcept.Segmenter.load(run)


@pytest.mark.parametrize("size", [4, 15, 30, 200])
def test_a_saved_run_gathers_the_masks_of_every_view(segmenter, size):
    cloud = plantcept.Cloud(np.random.default_rng(size).normal(size=(size, 3)), up="+z")
    predicted = segmenter.predict(cloud)
    assert predicted.outputs["mask"].shape == (size, 30) and predicted.outputs["mask_score"].shape == (1, 30)
    assert np.count_nonzero(predicted.outputs["mask_score"]) == 2 * min(size, 15)
    found = segmenter.label(cloud, predicted)
    assert set(found.cloud.instance) - {-1} == set(range(len(found.scores)))
