from dataclasses import replace

import numpy as np
import pytest
import torch

import plantcept
from plantcept import Cloud, OrganClass, registry
from plantcept.data.batch import collate
from plantcept.data.view import View
from plantcept.labels.kinds import kind_of
from plantcept.metrics import Scorer
from plantcept.models.network import merged_choices
from plantcept.nn import has_known_organ

STEM, LEAF, FRUIT = OrganClass("stem", 0), OrganClass("leaf", 1, True), OrganClass("fruit", 2, True)
EITHER = OrganClass("Stem or fruit", 7)


def test_cross_entropy_on_a_choice_is_that_of_the_summed_probability():
    logits = torch.randn(40, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    target, allowed = torch.arange(40) % 4, torch.zeros(40, 4, dtype=torch.bool)
    target[20:], allowed[20:30, :2], allowed[30:, 1:] = -1, True, True
    is_right = allowed | (target[:, None] == torch.arange(4))
    expected = -(logits.softmax(1) * is_right).sum(1).log().mean()

    loss = registry.load("losses", "cross-entropy")(torch.ones(4))(*merged_choices(logits, target, allowed))
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, logits), torch.autograd.grad(expected, logits))


@pytest.mark.parametrize("name", registry.names("losses"))
def test_no_loss_prefers_one_of_the_allowed_classes(name):
    logits = torch.tensor([[1.0, 0.0, 1.0], [0.0, 2.0, 0.0]], requires_grad=True)
    allowed = torch.tensor([[True, False, True], [False] * 3])
    registry.load("losses", name)(torch.ones(3))(*merged_choices(logits, torch.tensor([-1, 1]), allowed)).backward()
    assert logits.grad[0, 0] == logits.grad[0, 2] < 0 < logits.grad[0, 1]


def test_a_choice_is_right_for_any_of_its_classes_and_else_a_miss_of_the_first():
    truth = Cloud(np.zeros((5, 3)), segment=np.array([7, 7, 7, 1, 0]), classes=(STEM, LEAF, EITHER))
    scorer = Scorer((STEM, LEAF, FRUIT))
    scorer.add(truth, replace(truth, segment=np.array([0, 2, 1, 1, 2]), classes=scorer.classes))
    assert scorer.result().confusion.tolist() == [[1, 1, 1], [0, 1, 0], [0, 0, 1]]
    assert (kind_of(EITHER.name), kind_of("flower_or_fruit"), kind_of("floor")) == ("stem", "flower", "ground")


def test_leaves_without_ids_teach_no_organs_even_beside_fruit_with_ids():
    segment, instance = np.repeat([0, 1, 2, 7], 10), np.repeat([-1, -1, 0, -1], 10)
    coord = np.random.default_rng(0).random((40, 3))
    cloud = Cloud(coord, segment=segment, instance=instance, classes=(STEM, LEAF, FRUIT, EITHER))
    plain = replace(cloud, segment=segment % 7)
    views = [replace(View.of(each, 5), up=np.eye(3)[2]) for each in (cloud, plain)]
    point = collate(views, ["position"], 1.0, classes=(STEM, LEAF, FRUIT))
    assert has_known_organ(point)[:40:10].tolist() == [True, False, True, False]
    assert point.allowed.nonzero().tolist() == [[row, column] for row in range(30, 40) for column in (0, 2)]
    assert not {"allowed", "counted"} & set(point.without_labels())


def test_training_and_scoring_take_a_choice_for_no_class(seedling, tmp_path):
    for number in range(3):
        cloud = seedling(number)
        ids = np.where(cloud.instance >= 0, cloud.instance + 3, 2)
        ids[cloud.coord[:, 1] > np.quantile(cloud.coord[:, 1], 0.9)] = 1
        np.savetxt(tmp_path / f"plant{number}.txt", np.c_[cloud.coord, ids])
    labels = "stem or leaf=1,stem=2,leaf=3+"
    run = plantcept.train(tmp_path, labels=labels, up="+y", steps=2, out=tmp_path.with_name("choosing"))
    scores = plantcept.evaluate(tmp_path, labels=labels, up="+y", weights=run)
    assert [each.name for each in run.classes] == list(scores.classes) == ["stem", "leaf"]
    assert scores.confusion.sum() == sum(len(seedling(number)) for number in range(3))
    assert scores.miou > 0.6
