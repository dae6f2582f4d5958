import math

import pytest
import torch
from sklearn.metrics import jaccard_score, log_loss

from plantcept.models.losses import CrossEntropy, SoftIoU, Varifocal


@pytest.fixture
def batch():
    torch.manual_seed(0)
    return torch.randn(200, 4), torch.randint(3, (200,))  # the last class is absent


def test_cross_entropy_matches_scikit_learn(batch):
    logits, target = batch
    weight = torch.tensor([1.0, 3.0, 0.5, 2.0])
    expected = log_loss(target, logits.double().softmax(1), labels=range(4), sample_weight=weight[target])
    assert CrossEntropy(weight)(logits, target).item() == pytest.approx(expected, rel=1e-5)


def test_soft_iou_of_sure_predictions_is_one_minus_the_iou_of_present_classes(batch):
    logits, target = batch
    expected = 1 - jaccard_score(target, logits.argmax(1), labels=range(3), average="macro")
    assert SoftIoU(torch.ones(4))(1e5 * logits, target).item() == pytest.approx(expected, abs=1e-4)


def test_varifocal_at_even_odds_is_as_worked_out_on_paper():
    positive, negative = math.log(2), 0.75 * 0.5**2 * math.log(2)
    assert Varifocal(torch.ones(3))(torch.zeros(5, 3), torch.tensor([0, 1, 2, 0, 1])).item() == pytest.approx(
        positive + 2 * negative
    )


@pytest.mark.parametrize("loss", [CrossEntropy, SoftIoU, Varifocal])
def test_descent_finds_the_labels_and_extreme_logits_stay_finite(loss, batch):
    logits, target = batch
    criterion = loss(torch.ones(4))
    extreme = (1e4 * logits).requires_grad_()
    assert torch.autograd.grad(criterion(extreme, target), extreme)[0].isfinite().all()
    for _ in range(60):
        logits = logits - 400 * torch.autograd.grad(criterion(logits.requires_grad_(), target), logits)[0]
    assert (logits.argmax(1) == target).float().mean() > 0.98
