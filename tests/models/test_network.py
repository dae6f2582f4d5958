from dataclasses import replace

import numpy as np
import pytest
import torch

from plantcept import Point
from plantcept.data.batch import collate
from plantcept.data.view import View
from plantcept.models.network import Network, build_losses


@pytest.fixture
def plan(trained):
    return replace(trained.plan, precision="float32")


def batch(clouds, plan):
    views = [replace(View.of(cloud, plan.neighbours), up=np.array([0, 0, 1])) for cloud in clouds]
    return collate(views, plan.inputs, plan.voxel, classes=clouds[0].classes)


def total_loss(network, point, plan, classes):
    torch.manual_seed(0)
    return sum(network.losses(point, build_losses(plan, classes, point.coord.device)).values())


def test_a_cloud_gets_the_same_predictions_alone_and_in_a_batch(plan, trained, seedling, device):
    clouds = [seedling(0), seedling(1)[::50], seedling(2)[:1]]
    network = Network(plan, trained.classes).to(device).eval()
    with torch.no_grad():
        together = network(batch(clouds, plan).to(device))
        alone = [network(batch([cloud], plan).to(device)) for cloud in clouds]
    for name in ("logits", "affinity", "up"):
        torch.testing.assert_close(together[name], torch.cat([each[name] for each in alone]), atol=1e-4, rtol=1e-3)


def test_gradients_reach_every_parameter(plan, trained, seedling, device):
    network = Network(plan, trained.classes).to(device)
    total_loss(network, batch([seedling(0), seedling(1)], plan).to(device), plan, trained.classes).backward()
    assert [name for name, each in network.named_parameters() if each.grad is None or not each.grad.any()] == []


@pytest.mark.parametrize("points", [1, 3, 15])
def test_a_tiny_cloud_trains(plan, trained, seedling, points):
    network = Network(plan, trained.classes)
    total_loss(network, batch([seedling(0)[-points:]], plan), plan, trained.classes).backward()
    assert all(each.grad.isfinite().all() for each in network.parameters() if each.grad is not None)
    assert all(each.isfinite().all() for each in network.buffers())


def test_coarser_levels_lie_on_their_clouds(plan, trained, seedling):
    point = batch([seedling(0), seedling(1)], plan)
    backbone = Network(plan, trained.classes).backbone
    for depth, (level, width) in enumerate(zip(backbone(point).levels, backbone.level_channels, strict=True)):
        assert level.feat.shape == (level.offset[-1], width)
        for cloud in range(2):
            distance = torch.cdist(point.coord[point.batch == cloud], level.coord[level.batch == cloud], p=np.inf)
            assert distance.amin(dim=1).max() <= plan.voxel * 2**depth / 2 + 1e-3


def test_the_backbone_never_sees_labels(trained, seedling):
    network, keys = Network(trained.plan, trained.classes), set()
    network.backbone.register_forward_pre_hook(lambda _, inputs: keys.update(inputs[0]))
    total_loss(network, batch([seedling(0)], trained.plan), trained.plan, trained.classes)
    assert "feat" in keys and not keys & {"segment", "instance", "up"}


def test_unlabelled_points_do_not_count_in_the_loss(trained, seedling):
    cloud = seedling(0)
    unlabelled = np.arange(len(cloud)) % 3 == 0
    cloud = replace(cloud, segment=np.where(unlabelled, -2, cloud.segment))
    network, point = Network(trained.plan, trained.classes), batch([cloud], trained.plan)
    outputs = []
    for layer in (network.classifier, network.head.ends, network.head.to_centre):
        layer.register_forward_hook(lambda _, __, output: outputs.append(output))
    loss = total_loss(network, point, trained.plan, trained.classes)
    for grad in torch.autograd.grad(loss, outputs):
        assert grad[~unlabelled].any() and not grad[unlabelled].any()


def test_point_derives_batch_and_refuses_a_misspelt_key():
    point = Point(offset=torch.tensor([3, 5, 9]))
    assert point.batch.tolist() == [0, 0, 0, 1, 1, 2, 2, 2, 2]
    with pytest.raises(AttributeError, match="cord"):
        _ = point.cord
