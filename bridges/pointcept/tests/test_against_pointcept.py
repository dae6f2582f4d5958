"""Import and export, judged by the real Pointcept."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from spconv.pytorch import SubMConv3d

import plantcept
from plantcept.workflows.export_pointcept import export_pointcept
from plantcept.workflows.import_pointcept import import_pointcept


def settled(model, batch):
    """For inference, with no layer left at its starting values, and normalisation that suits the batch."""
    for tensor in model.parameters():
        if tensor.ndim == 1:
            tensor.data += 0.1 * torch.randn_like(tensor)
    model.eval()
    for layer in model.modules():
        layer.shuffle_orders = False
        layer.momentum = 1.0
        layer.training = isinstance(layer, SubMConv3d | torch.nn.BatchNorm1d)  # spconv's CPU bias needs it
    with torch.no_grad():
        model.backbone(dict(batch))
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm1d):
            layer.eval().running_var += layer.running_var.mean()
    return model


def save(pointcept, config, model, folder):
    """As a training on several GPUs does."""
    optimizer = pointcept.build_optimizer(config.optimizer, model, config.param_dicts)
    scheduler = pointcept.build_scheduler(config.scheduler | {"total_steps": 100}, optimizer)
    (folder / "model").mkdir(parents=True)
    config.dump(str(folder / "config.py"))
    state = {f"module.{name}": tensor for name, tensor in model.state_dict().items()}
    others = {"optimizer": optimizer.state_dict(), "scheduler": scheduler.state_dict(), "scaler": None}
    torch.save({"state_dict": state, "best_metric_value": np.mean([0.5]), **others}, folder / "model" / "best.pth")
    return folder / "model" / "best.pth"


def validation_batch(pointcept, config, cloud):
    """The cloud with one point left in each voxel, so that Pointcept has no random choice, and its batch."""

    def transformed(cloud):
        arrays = {"coord": cloud.coord, "color": cloud.color * 255, "normal": cloud.normal}
        labels = dict.fromkeys(("segment", "instance"), np.zeros(len(cloud), int))
        data = {name: values.astype(np.float32) for name, values in arrays.items()} | labels | {"name": "plant"}
        steps = [step | {"return_inverse": True} if step.type == "GridSample" else step for step in transform[:-1]]
        collect = transform[-1] | {"keys": ("coord", "grid_coord", "inverse")}
        return pointcept.Compose([*steps, collect])(data)

    transform = [step for step in config.data.val.transform if step.type != "InstanceParser"]  # it needs NumPy < 2.4
    while len((batch := transformed(cloud))["coord"]) < len(cloud):  # again, if the grid moved with the points
        cloud = cloud[np.unique(batch["inverse"], return_index=True)[1]]
    return cloud, batch


def assert_same_logits(run, cloud, expected):
    segmenter, seen = plantcept.Segmenter.load(run, "cpu"), []
    segmenter.network.classifier.register_forward_hook(lambda layer, inputs, logits: seen.append(logits))
    moved = replace(cloud, coord=cloud.coord * 1000 + 5000, unit="mm")
    predicted = segmenter.predict(moved)
    logits = seen[0][np.lexsort(predicted.sample.T)]
    reference = expected[np.lexsort(moved.coord.T)]
    print(f"{run.plan.model}: the logits of {len(cloud)} voxels differ by {(logits - reference).abs().max():.1e}")
    assert reference.std(dim=0).mean() > 0.02
    torch.testing.assert_close(logits, reference, atol=2e-5, rtol=0)
    labels = np.array([each.id for each in run.classes])[expected.argmax(dim=1)]
    assert (segmenter.label(moved, predicted).cloud.segment == labels).mean() > 0.999


@pytest.mark.parametrize(
    "name",
    ["scannet/semseg-spunet-v1m1-0-base", "s3dis/semseg-spunet-v1m1-0-base", "scannet/semseg-pt-v3m1-0-base",
     "scannet/insseg-pointgroup-v1m1-0-spunet-base"],
)  # fmt: skip
def test_a_published_model_gives_the_same_logits_once_imported(pointcept, plant, tmp_path, name):
    torch.manual_seed(0)
    config = pointcept.Config.fromfile(str(pointcept.root / "configs" / f"{name}.py"))
    if "enable_flash" in config.model.backbone:
        config.model.backbone.enable_flash = False
    size = next(step.grid_size for step in config.data.val.transform if step.type == "GridSample")
    cloud = plant(0, 3000)
    cloud, batch = validation_batch(pointcept, config, replace(cloud, coord=cloud.coord * size, unit="m"))
    model = settled(pointcept.build_model(config.model), batch)
    with torch.no_grad():  # PointGroup's clustering is a CUDA extension, which its classes do not need
        logits = model.seg_head(model.backbone(batch)) if "pointgroup" in name else model(batch)["seg_logits"]
    run = import_pointcept(save(pointcept, config, model, tmp_path / "exp"), out=tmp_path / "run", unit="m")
    assert [each.name for each in run.classes] == list(config.data.names)
    assert_same_logits(run, cloud, logits[batch["inverse"]])


@pytest.mark.parametrize("backbone", ["SpUNet-v1m1", "PT-v3m1"])
def test_pointcept_reads_an_export_and_its_checkpoint_comes_back(pointcept, scans, plant, tmp_path, backbone):
    torch.manual_seed(0)
    export_pointcept(scans, out=tmp_path / "first", model=backbone)
    shutil.move(tmp_path / "first", tmp_path / "moved")
    config = pointcept.Config.fromfile(str(tmp_path / "moved" / "config.py"))
    runtime = pointcept.Config.fromfile(str(pointcept.root / "configs" / "_base_" / "default_runtime.py"))
    assert set(runtime) <= set(config) and config.epoch % config.eval_epoch == 0
    assert [hook.type for hook in config.hooks] == [hook.type for hook in runtime.hooks]

    train, val, test = (pointcept.build_dataset(config.data[split]) for split in ("train", "val", "test"))
    assert (len(train), len(val), len(test)) == (4, 1, 1)
    assert np.array_equal(val[0]["origin_segment"], plant(2).segment - 2)
    assert {int(row) for part in test[0]["fragment_list"] for row in part["index"]} == set(range(900))
    batch = pointcept.collate([train[0], train[1]], config.mix_prob)
    model = settled(pointcept.build_model(config.model), batch)
    cloud = plant(5)
    cloud, single = validation_batch(pointcept, config, replace(cloud, coord=cloud.coord / 1000, unit="m"))
    with torch.no_grad():
        assert model(batch)["loss"].isfinite()
        logits = model(single)["seg_logits"][single["inverse"]]

    run = import_pointcept(save(pointcept, config, model, tmp_path / "exp"), out=tmp_path / "run")
    assert [(each.name, each.id) for each in run.classes] == [("stem", 2), ("leaf's blade", 3)]
    assert run.trained_plants == ["plant0", "plant1", "plant3", "plant4"]
    assert_same_logits(run, cloud, logits)


def test_scans_without_a_unit_are_brought_to_one_size(pointcept, plant, tmp_path):
    torch.manual_seed(0)
    cloud = replace(plant(0), unit=None)
    for number in range(2):
        plantcept.write(replace(cloud, coord=cloud.coord / 1000**number), tmp_path / "scans" / f"plant{number}.ply")
    config = pointcept.Config.fromfile(str(export_pointcept(tmp_path / "scans", out=tmp_path / "out")))
    val = pointcept.build_dataset(config.data.val)
    assert len(val[0]["coord"]) > 600 and len(val[1]["coord"]) > 600
    cloud, batch = validation_batch(pointcept, config, cloud)
    model = settled(pointcept.build_model(config.model), batch)
    with torch.no_grad():
        logits = model(batch)["seg_logits"][batch["inverse"]]
    assert_same_logits(import_pointcept(save(pointcept, config, model, tmp_path), out=tmp_path / "run"), cloud, logits)
