import math

import pytest
import torch
from sklearn.metrics import jaccard_score, log_loss

from plantcept.models.losses import CrossEntropy, Dice, Focal, Lovasz, SesameVarifocal, SoftIoU, Varifocal

WEIGHT = torch.tensor([1.0, 3.0, 0.5, 2.0], dtype=torch.float64)


def by_point(term, logits, target):
    total = sum(WEIGHT[label] * term(row, label) for row, label in zip(logits, target.tolist(), strict=True))
    return total / WEIGHT[target].sum()


def by_present_class(term, logits, target):
    classes = sorted(set(target.tolist()))
    return sum(term(logits.softmax(1)[:, each], target == each) for each in classes) / len(classes)


def focal(row, label):
    p = row.softmax(0)[label]
    return -((1 - p) ** 2) * p.log()


def varifocal(row, label):
    return sum(-p.log() if each == label else -0.75 * p**2 * (1 - p).log() for each, p in enumerate(row.sigmoid()))


def sesame_equation_4(row, label):
    p, q = row.sigmoid(), torch.eye(len(row))[label]
    return (-q * p.log() - (1 - q) ** 2 * (1 - p).log()).sum()


def dice(p, truth):
    return 1 - 2 * p[truth].sum() / (p.sum() + truth.sum())


def lovasz(p, truth):
    """The Lovász extension by its definition: the Jaccard loss of ever more mistakes, worst first."""
    errors, members = torch.where(truth, 1 - p, p), set(truth.nonzero()[:, 0].tolist())
    total, mistakes, before = 0, set(), 0
    for row in errors.argsort(descending=True).tolist():
        mistakes.add(row)
        jaccard_loss = len(mistakes) / len(members | mistakes)
        total, before = total + errors[row] * (jaccard_loss - before), jaccard_loss
    return total


@pytest.fixture
def batch():
    torch.manual_seed(0)
    return torch.randn(200, 4), torch.randint(3, (200,))  # the last class is absent


def test_cross_entropy_matches_scikit_learn(batch):
    logits, target = batch
    weight = torch.tensor([1.0, 3.0, 0.5, 2.0])
    expected = log_loss(target, logits.double().softmax(1), labels=range(4), sample_weight=weight[target])
    assert CrossEntropy(weight)(logits, target).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("loss", "mean", "term"),
    [
        (Focal, by_point, focal),
        (Varifocal, by_point, varifocal),
        (SesameVarifocal, by_point, sesame_equation_4),
        (Dice, by_present_class, dice),
        (Lovasz, by_present_class, lovasz),
    ],
)
@pytest.mark.parametrize("points", [1, 2, 60])
def test_values_and_gradients_match_the_formula(loss, mean, term, points, batch):
    logits, target = batch[0][:points].double().requires_grad_(), batch[1][:points]
    found, expected = loss(WEIGHT)(logits, target), mean(term, logits, target)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, logits), torch.autograd.grad(expected, logits))


@pytest.mark.parametrize("loss", [SoftIoU, Lovasz])
def test_sure_predictions_cost_one_minus_the_iou_of_present_classes(loss, batch):
    logits, target = batch
    expected = 1 - jaccard_score(target, logits.argmax(1), labels=range(3), average="macro")
    assert loss(torch.ones(4))(1e5 * logits, target).item() == pytest.approx(expected, abs=1e-4)


def test_varifocal_at_even_odds_is_as_worked_out_on_paper():
    positive, negative = math.log(2), 0.75 * 0.5**2 * math.log(2)
    assert Varifocal(torch.ones(3))(torch.zeros(5, 3), torch.tensor([0, 1, 2, 0, 1])).item() == pytest.approx(
        positive + 2 * negative
    )


@pytest.mark.parametrize("loss", [CrossEntropy, Dice, Focal, Lovasz, SesameVarifocal, SoftIoU, Varifocal])
def test_descent_finds_the_labels_and_extreme_logits_stay_finite(loss, batch):
    logits, target = batch
    criterion = loss(torch.ones(4))
    extreme = (1e4 * logits).requires_grad_()
    assert criterion(extreme, target).isfinite()
    assert torch.autograd.grad(criterion(extreme, target), extreme)[0].isfinite().all()
    for _ in range(60):
        logits = logits - 400 * torch.autograd.grad(criterion(logits.requires_grad_(), target), logits)[0]
    assert (logits.argmax(1) == target).float().mean() > 0.98
