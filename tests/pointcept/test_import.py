import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import plantcept
from plantcept import Cloud, PlantceptError
from plantcept.cli import main
from plantcept.pointcept.config_reader import entry, read_config
from plantcept.workflows.import_pointcept import import_pointcept

CONFIG = """
amp_dtype = "float16"
size = 1 / 100
model = dict(
    type="DefaultSegmentor",
    backbone=dict(type="SpUNet-v1m1", in_channels=9, num_classes=2, base_channels=4, channels=(6, 5), layers=(1, 1)),
)
data = dict(names=["stem", "leaf"], val=dict(transform=[
    dict(type="PositiveShift"),
    dict(type="GridSample", grid_size=size),
    dict(type="CenterShift", apply_z=False),
    dict(type="NormalizeColor"),
    dict(type="Collect", keys=("coord",), feat_keys=("normal", "coord", "color")),
]))
"""
# Each convolution's outputs, size and inputs, and its normalisation.
LAYERS = {
    "conv_input.0": (4, 5, 9, "conv_input.1"),
    "down.0.0": (6, 2, 4, "down.0.1"),
    "enc.0.block0.conv1": (6, 3, 6, "enc.0.block0.bn1"),
    "enc.0.block0.conv2": (6, 3, 6, "enc.0.block0.bn2"),
    "up.0.0": (5, 2, 6, "up.0.1"),
    "dec.0.block0.conv1": (5, 3, 9, "dec.0.block0.bn1"),
    "dec.0.block0.conv2": (5, 3, 5, "dec.0.block0.bn2"),
    "dec.0.block0.proj.0": (5, 1, 9, "dec.0.block0.proj.1"),
}
STATISTICS = "running_mean", "running_var", "weight", "bias"


@pytest.fixture
def weights():
    torch.manual_seed(0)
    state = {"final.weight": torch.randn(2, 1, 1, 1, 5), "final.bias": torch.randn(2)}
    for name, (outputs, size, inputs, norm) in LAYERS.items():
        state[f"{name}.weight"] = torch.randn(outputs, size, size, size, inputs) / (size * inputs**0.5)
        state |= {
            f"{norm}.{part}": torch.rand(outputs) + 0.5 * (part in ("weight", "running_var")) for part in STATISTICS
        }
        state[f"{norm}.num_batches_tracked"] = torch.tensor(7)
    return state


@pytest.fixture
def experiment(tmp_path, weights):
    """Saves the weights as Pointcept does, with a config in which some text is replaced."""

    def save(old="", new="", **more):
        (tmp_path / "exp" / "model").mkdir(parents=True, exist_ok=True)
        (tmp_path / "exp" / "config.py").write_text(CONFIG.replace(old, new))
        state = {f"module.backbone.{name}": tensor for name, tensor in weights.items()}
        torch.save(
            {"state_dict": state, "best_metric_value": np.mean([0.5]), **more}, path := tmp_path / "exp/model/a.pth"
        )
        return path

    return save


@pytest.fixture
def scan():
    """One point in each of some voxels of 1 cm, in metres."""
    rng = np.random.default_rng(0)
    cell = np.unique(rng.integers(12, size=(400, 3)), axis=0)
    coord = (cell + rng.uniform(0.2, 0.8, cell.shape) * (cell > 0)) / 100
    normal = F.normalize(torch.tensor(rng.normal(size=cell.shape))).numpy()
    return Cloud(coord, color=rng.random(cell.shape), normal=normal, unit="m", up="+z")


def dense_probability(weights, scan, color):
    """The same network in dense convolutions."""

    def conv(name, x):
        weight = weights[f"{name}.weight"]
        if (size := weight.shape[1]) == 1:  # spconv takes its memory for in x out
            return torch.einsum("bixyz,io->boxyz", x, weight.reshape(x.shape[1], -1))
        if name.startswith("up"):
            return F.conv_transpose3d(x, weight.permute(4, 0, 1, 2, 3), stride=2)
        return F.conv3d(x, weight.permute(0, 4, 1, 2, 3), stride=2 - size % 2, padding=(size - 1) // 2)

    def layer(name, x, mask):
        return (
            F.batch_norm(conv(name, x), *(weights[f"{LAYERS[name][3]}.{part}"] for part in STATISTICS), eps=1e-3) * mask
        )

    def block(name, x, shortcut, mask):
        return (layer(f"{name}.conv2", layer(f"{name}.conv1", x, mask).relu(), mask) + shortcut).relu()

    at = (slice(None), *torch.tensor(scan.coord * 100).long().T)
    x, fine = torch.zeros(1, 9, 12, 12, 12), torch.zeros(1, 1, 12, 12, 12)
    centred = scan.coord - scan.coord.max(axis=0) * [0.5, 0.5, 0]
    x[0][at], fine[0][at] = torch.tensor(np.c_[scan.normal, centred, color]).float().T, 1
    coarse, skip = F.max_pool3d(fine, 2), layer("conv_input.0", x, fine).relu()
    x = layer("down.0.0", skip, coarse).relu()
    x = torch.cat([layer("up.0.0", block("enc.0.block0", x, x, coarse), fine).relu(), skip], dim=1)
    x = block("dec.0.block0", x, layer("dec.0.block0.proj.0", x, fine), fine)
    return (conv("final", x)[0][at].T + weights["final.bias"]).softmax(dim=1)[:, 1].numpy()


def leaf_probability(run, scan):
    return list(plantcept.Segmenter.load(run, "cpu")(scan, clean=False).cloud.fields.values())[1]


@pytest.mark.parametrize(
    ("dropped", "scale", "shift"),
    [("", 1, 0), ('amp_dtype = "float16"', 2, -1), ('dict(type="NormalizeColor"),', 255, 0)],
)
def test_it_computes_what_dense_convolutions_do(experiment, weights, scan, tmp_path, dropped, scale, shift):
    weights["conv_input.0.weight"][..., 6:] /= scale
    run = import_pointcept(experiment(dropped), out=tmp_path / "run", unit="m")
    expected = dense_probability(weights, scan, scan.color * scale + shift)
    assert expected.std() > 0.05
    np.testing.assert_allclose(leaf_probability(run.folder, scan), expected, atol=1e-4)


def test_unit_place_axis_and_row_order_change_nothing(experiment, scan, tmp_path):
    run = import_pointcept(experiment(), out=tmp_path / "run", unit="m")
    lay_down = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    other = replace(scan, coord=scan.coord @ lay_down * 1000 + 5e6, normal=scan.normal @ lay_down, unit="mm", up="+y")
    np.testing.assert_allclose(leaf_probability(run, other[::-1])[::-1], leaf_probability(run, scan), atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unit": None}, "give the scan's --unit"),
        ({"up": None}, "give --up"),
        ({"color": None}, "has no color"),
        ({"normal": None}, "has no normal"),
        ({"unit": "mm"}, "0.0 of them across"),
    ],
)
def test_a_scan_that_it_cannot_know_is_refused(experiment, scan, tmp_path, change, message):
    run = import_pointcept(experiment(), out=tmp_path / "run", unit="m")
    with pytest.raises(PlantceptError, match=message):
        leaf_probability(run, replace(scan, **change))


def test_without_a_unit_only_scans_without_one_at_its_scale_are_labelled(experiment, scan, tmp_path):
    run, bare = import_pointcept(experiment(), out=tmp_path / "run"), replace(scan, unit=None)
    assert len(leaf_probability(run, bare)) == len(scan)
    with pytest.raises(PlantceptError, match="import it again with --unit"):
        leaf_probability(run, scan)
    with pytest.raises(PlantceptError, match="of them apart"):
        leaf_probability(run, replace(bare, coord=scan.coord * 1000))


def test_a_training_starts_from_it_even_if_it_cannot_label(experiment, quick, scan, tmp_path):
    checkpoint = experiment('"CenterShift", apply_z=False', '"RandomScale", scale=[9, 9]')
    assert main(["import-pointcept", str(checkpoint), "--out", str(tmp_path / "start")]) == 0
    with pytest.raises(PlantceptError, match=r"serves only for .*RandomScale"):
        leaf_probability(tmp_path / "start", scan)
    run, name = quick(weights=tmp_path / "start", learning_rate=1e-5), "backbone.unet.up.0.conv.weight"
    start = type(run).open(tmp_path / "start").read_tensors()
    torch.testing.assert_close(run.read_tensors()[name], start[name], atol=1e-3, rtol=0)
    assert run.read_tensors()["backbone.stem.conv.weight"][:, 5:23].any()  # our own inputs have begun to count
    assert (
        plantcept.Segmenter.load(run, "cpu")(replace(scan, unit=None, up=None), clean=False).cloud.instance is not None
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SpUNet-v1m1", "PT-v2m2", "only SpUNet-v1m1 or PT-v3m1"),
        ("SpUNet-v1m1", "PT-v3m1", "not those of PT-v3m1"),
        ("(6, 5)", "(6, 7)", "not those that its config describes"),
        ("(6, 5)", "6", "does not describe"),
        ('"stem", ', "", "it has 2 classes"),
        ('["stem", "leaf"]', "list(NAMES)", "computes data.names"),
        ('"normal", ', "", "takes 9 channels"),
        ("size = ", "data['x'] = ", "line 3 of config.py would have to be run"),
        ("size = ", "_base_ = ['config.py']\nsize = ", "its own base"),
    ],
)
def test_a_config_that_does_not_fit_is_refused_and_nothing_written(experiment, tmp_path, old, new, message):
    with pytest.raises(PlantceptError, match=message):
        import_pointcept(experiment(old, new), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_arithmetic_with_zero_is_worked_out_unless_it_divides(tmp_path):
    (tmp_path / "config.py").write_text("angles = [-0.0, 2 * 0, 1 - 0]\nsize = 1 / 0")
    config = read_config(tmp_path / "config.py")
    assert entry(config, "angles") == [0, 0, 1]
    with pytest.raises(PlantceptError, match="computes size"):
        entry(config, "size")


def test_bad_files_are_refused_and_a_run_is_kept(experiment, weights, tmp_path):
    checkpoint, out = experiment(), tmp_path / "run"
    import_pointcept(checkpoint, out=out, unit="cm")
    with pytest.raises(PlantceptError, match="already holds a run"):
        import_pointcept(checkpoint, out=out)
    with pytest.raises(PlantceptError, match="with --config"):
        import_pointcept(checkpoint.rename(tmp_path / "alone.pth"), out=out, overwrite=True)
    checkpoint.write_bytes((tmp_path / "alone.pth").read_bytes()[:9000])
    with pytest.raises(PlantceptError, match="is damaged"):
        import_pointcept(checkpoint, out=out, overwrite=True)
    weights["down.0.0.weight"] = weights["down.0.0.weight"].permute(1, 2, 3, 0, 4)
    with pytest.raises(PlantceptError, match=r"since 2\.2"):
        import_pointcept(experiment(), out=out, overwrite=True)
    weights["final.bias"][0] = torch.nan
    with pytest.raises(PlantceptError, match="not finite"):
        import_pointcept(experiment(), out=out, overwrite=True)
    assert json.loads((out / "run.json").read_text())["imported"]["grid"]["unit"] == "cm"


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return torch.save, (0, str(self.path))


def test_nothing_in_a_checkpoint_is_run(experiment, tmp_path):
    # Older torch saves a method of the scheduler, and so all of the scheduler and its optimizer.
    optimizer = torch.optim.SGD([weight := torch.ones(3, requires_grad=True)], momentum=0.9)
    optimizer.state[weight]["momentum_buffer"] = torch.ones(3)
    scheduler = {"anneal_func": torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, 10).get_lr}
    checkpoint = experiment(scheduler=scheduler, other=Toucher(tmp_path / "ran"))
    assert import_pointcept(checkpoint, out=tmp_path / "run").plan.model == "spunet"
    assert not (tmp_path / "ran").exists()


def test_a_config_is_merged_over_its_bases(tmp_path):
    (tmp_path / "base.py").write_text("a = dict(b=1, c=dict(d=2), e=dict(f=3))")
    (tmp_path / "own.py").write_text(
        '_base_ = ["base.py"]\nx = -2\na = dict(c={"g": x / 4}, e=dict(_delete_=True, h=(x,)))'
    )
    assert entry(read_config(tmp_path / "own.py"), "a") == {"b": 1, "c": {"d": 2, "g": -0.5}, "e": {"h": [-2]}}
