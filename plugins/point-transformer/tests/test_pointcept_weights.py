import pytest
from plantcept_point_transformer.v3 import PointTransformerV3

from plantcept import PlantceptError

SETTINGS = {
    "order": "hilbert", "stride": [2], "enc_depths": [1, 2], "enc_channels": [8, 16], "enc_num_head": [2, 4],
    "enc_patch_size": [64, 64], "dec_depths": [1], "dec_channels": [12], "dec_num_head": [3], "dec_patch_size": [64],
}  # fmt: skip
BLOCKS = "enc.enc0.block0", "enc.enc1.block0", "enc.enc1.block1", "dec.dec0.block0"
IN_A_BLOCK = "cpe.0", "cpe.1", "cpe.2", "norm1.0", "attn.qkv", "attn.proj", "norm2.0", "mlp.0.fc1", "mlp.0.fc2"
LINEAR = "enc.enc1.down.proj", "dec.dec0.up.proj.0", "dec.dec0.up.proj_skip.0"
NORMS = "embedding.stem.norm", "enc.enc1.down.norm.0", "dec.dec0.up.proj.1", "dec.dec0.up.proj_skip.1"


def test_each_tensor_of_pointcepts_has_one_place():
    layers = [*(f"{block}.{layer}" for block in BLOCKS for layer in IN_A_BLOCK), *LINEAR, *NORMS]
    names = ["embedding.stem.conv.weight", *(f"{layer}.{part}" for layer in layers for part in ("weight", "bias"))]
    names += [f"{norm}.{part}" for norm in NORMS for part in ("running_mean", "running_var", "num_batches_tracked")]
    options, state = PointTransformerV3.from_pointcept(SETTINGS, {name: name for name in names})
    assert (options["head_width"], options["patch"], options["curves"]) == (4, 64, ["hilbert"])
    assert set(state) == set(PointTransformerV3(3, **options).state_dict()) and len(state) == len(names)
    assert state["from_skip.0.0.weight"] == "dec.dec0.up.proj_skip.0.weight"
    assert state["encoder.1.1.cpe.1.bias"] == "enc.enc1.block1.cpe.2.bias"


@pytest.mark.parametrize(
    "change",
    [{"enable_rpe": True}, {"pre_norm": False}, {"stride": [4]}, {"dec_patch_size": [32]}, {"dec_num_head": [1]}],
)
def test_a_setting_that_would_change_the_result_is_refused(change):
    with pytest.raises(PlantceptError, match="ptv3 has"):
        PointTransformerV3.from_pointcept(SETTINGS | change, {})
