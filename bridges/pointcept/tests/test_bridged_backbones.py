import sys

import pytest
import torch
from plantcept_pointcept import FAMILY
from plantcept_pointcept.attention import FlashAttention
from plantcept_pointcept.checkout import VARIABLE, find_checkout
from plantcept_pointcept.convolution import use_our_convolution
from spconv.pytorch import SparseConvTensor, SubMConv3d

import plantcept
from plantcept import PlantceptError, Point, registry

AVAILABLE = "SpUNet-v1m1", "SpUNet-v1m2", "SpUNetNoSkipBase", "PT-v3m1", "PT-v3m2", "PT-v3m3", "LitePT-v1"
OWN_MODELS = """
import spconv.pytorch as spconv
import torch
from pointcept.models.builder import MODELS

@MODELS.register_module(name="Mine-v1")
class Mine(torch.nn.Linear):
    def __init__(self, in_channels, width):
        super().__init__(in_channels, width)

    def forward(self, data):
        return super().forward(data["feat"])

@MODELS.register_module()
class Strided(torch.nn.Module):
    def __init__(self, in_channels):
        super().__init__()
        self.conv = spconv.SparseConv3d(in_channels, 8, 3, 2)

    def forward(self, data):
        indices = torch.nn.functional.pad(data["grid_coord"], (1, 0)).int()
        return self.conv(spconv.SparseConvTensor(data["feat"], indices, [99] * 3, 1)).features
"""


def batch_of(*sizes):
    """Distinct voxels on slopes."""
    generator = torch.Generator().manual_seed(0)
    places = [torch.randperm(1600, generator=generator)[:size] for size in sizes]
    grids = [torch.stack([place // 40, place % 40, place % 40 // 3], dim=1) for place in places]
    grid = torch.cat([each - each.amin(dim=0) for each in grids])
    feat, offset = torch.randn(len(grid), 5, generator=generator), torch.tensor(sizes).cumsum(0)
    return Point(coord=grid + 0.5, grid_coord=grid, feat=feat, offset=offset, grid_size=1.0)


def small(name):
    torch.manual_seed(0)
    backbone = registry.load("backbones", f"pointcept:{name}")
    return backbone(5, **backbone.small)


def test_backbones_are_listed_with_reasons_and_wrappers_are_not():
    names = FAMILY.names()
    assert [name for name in AVAILABLE if names[name]] == []
    assert "`ptv2`" in names["PT-v2m2"] and "MinkowskiEngine" in names["Swin3D-v1m1"]
    assert not {"DefaultSegmentor", "PG-v1m1", "Sonata-v1m1", "PointTransformer-Cls26"} & set(names)
    assert "pointcept" not in sys.modules and "torch_geometric.utils" not in sys.modules


@pytest.mark.parametrize("name", AVAILABLE)
def test_it_has_gradients_and_labels_a_cloud_the_same_beside_any_other(name):
    backbone, point = small(name), batch_of(600, 1, 40)
    (backbone(point) * torch.randn(641, backbone.out_channels)).sum().backward()
    assert [
        key for key, each in backbone.named_parameters() if each.grad is None or not each.grad.isfinite().all()
    ] == []
    assert backbone(batch_of(1)).isfinite().all()
    with torch.no_grad():
        alone = Point({key: value[:600] for key, value in point.items() if key in ("coord", "grid_coord", "feat")})
        alone.update(offset=point.offset[:1], grid_size=1.0)
        assert torch.equal(backbone.eval()(point)[:600], backbone(alone))


def test_our_convolution_computes_what_spconv_does():
    backbone, point = small("SpUNet-v1m1"), batch_of(900, 300)
    with torch.no_grad():
        ours = backbone(point)
        for layer in backbone.modules():
            vars(layer).pop("forward", None)
        torch.testing.assert_close(ours, backbone(point), atol=1e-4, rtol=1e-4)


def test_a_kernel_that_is_no_cube_is_refused():
    layer = SubMConv3d(4, 4, (3, 1, 1))
    use_our_convolution(layer)
    with pytest.raises(PlantceptError, match="no convolution like"):
        layer(SparseConvTensor(torch.ones(1, 4), torch.zeros(1, 4).int(), [4] * 3, 1))


def test_our_attention_stays_within_runs():
    qkv, ends = torch.randn(13, 3, 2, 4), torch.tensor([0, 4, 8, 9, 13])
    run = torch.repeat_interleave(ends.diff())
    scores = 0.3 * torch.einsum("ihw,jhw->hij", qkv[:, 0], qkv[:, 1]).masked_fill(run[:, None] != run, -torch.inf)
    mixed = FlashAttention(None).flash_attn_varlen_qkvpacked_func(qkv, ends, 4, softmax_scale=0.3)
    torch.testing.assert_close(mixed, torch.einsum("hij,jhw->ihw", scores.softmax(dim=2), qkv[:, 2]))


@pytest.mark.parametrize("name", ["SpUNet-v1m1", "PT-v3m1"])
def test_it_learns_on_a_cpu_and_its_run_loads(scans, tmp_path, name):
    options = {"steps": 40, "batch": 2, "views": 1, "head": "none", "device": "cpu"}
    plantcept.train(scans, model=f"pointcept:{name}", out=tmp_path / "run", **options)
    assert plantcept.evaluate(scans, weights=tmp_path / "run", clean=False, device="cpu").miou > 0.8


def test_what_cannot_run_is_refused_before_training(scans, tmp_path):
    with pytest.raises(PlantceptError, match=r"needs MinkowskiEngine.*`swin3d`"):
        plantcept.train(scans, model="pointcept:Swin3D-v1m1", out=tmp_path / "run")
    with pytest.raises(PlantceptError, match=r"no such backbone.*SpUNet-v1m1"):
        plantcept.train(scans, model="pointcept:SpUNet", out=tmp_path / "run")
    with pytest.raises(PlantceptError, match="as an encoder alone would"):
        FAMILY.load("PT-v3m1")(5, **FAMILY.load("PT-v3m1").small, enc_mode=True)
    assert not (tmp_path / "run").exists()


def test_a_users_own_models_are_found(tmp_path, monkeypatch):
    real, models = find_checkout().root / "pointcept", tmp_path / "pointcept" / "models"
    (models / "mine").mkdir(parents=True)
    (models.parent / "utils").symlink_to(real / "utils")
    (models / "builder.py").symlink_to(real / "models" / "builder.py")
    (models / "mine" / "layers.py").write_text(OWN_MODELS)
    (models / "mine" / "draft.py").write_text("class Unfinished(")
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    names = FAMILY.names()
    assert list(names) == ["Mine-v1", "Strided"] and "spconv cannot train on a CPU" in names["Strided"]
    assert FAMILY.load("Mine-v1")(5, width=7)(batch_of(9)).shape == (9, 7)


def test_a_missing_checkout_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    with pytest.raises(PlantceptError, match="has no pointcept/models"):
        FAMILY.names()
    monkeypatch.delenv(VARIABLE)
    with pytest.raises(PlantceptError, match=f"set {VARIABLE}"):
        FAMILY.load("PT-v3m1")
