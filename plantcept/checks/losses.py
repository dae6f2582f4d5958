"""What every loss must do."""

from __future__ import annotations

import torch
from torch import Tensor

from plantcept.checks.case import Subject, expect

_WEIGHT = 1.0, 2.5, 1.5


def gives_one_number_with_a_gradient(subject: Subject) -> None:
    """Reduce to a scalar with `mean`, and stay in torch: `item`, `detach`, `argmax` and NumPy lose the gradient."""
    expect(_gradient(subject, *_example(subject, 200)).any(), "its gradient is zero")


def stays_finite(subject: Subject) -> None:
    """A batch may have one point, lack classes, or be very sure and wrong. Use `log_softmax`, not the log of a softmax,
    and do not divide by the size of a class that is absent."""
    logits, target = _example(subject, 200)
    for case in ((logits[:1], target[:1]), (logits, torch.ones_like(target)), (200 * logits, target)):
        _gradient(subject, *case)


def leaves_its_input_alone(subject: Subject) -> None:
    """Other losses read the same tensors afterwards, so avoid in-place operations on them."""
    given, before = _example(subject, 200), _example(subject, 200)
    _loss(subject, *given)
    expect(all(map(torch.equal, given, before)), "it changed the logits or the target")


def is_least_for_the_right_classes(subject: Subject) -> None:
    """Training minimises it, so check its sign, and that the classes run along axis 1 of the logits."""
    logits, target = _example(subject, 60)
    for _ in range(60):
        logits = logits - 0.2 * _gradient(subject, logits, target).sign()
    right = float((logits.argmax(dim=1) == target).float().mean())
    expect(right >= 0.95, f"logits that follow its gradient end with {right:.0%} of the classes right")


def _example(subject: Subject, points: int) -> tuple[Tensor, Tensor]:
    logits = torch.randn(points, len(_WEIGHT), generator=torch.Generator().manual_seed(0))
    return logits.to(subject.device), torch.arange(points, device=subject.device) % len(_WEIGHT)


def _loss(subject: Subject, logits: Tensor, target: Tensor) -> Tensor:
    return subject.plugin(logits.new_tensor(_WEIGHT))(logits, target)


def _gradient(subject: Subject, logits: Tensor, target: Tensor) -> Tensor:
    logits = logits.detach().requires_grad_()
    loss = _loss(subject, logits.clone(), target.clone())
    expect(torch.is_tensor(loss) and loss.ndim == 0, "it is not a tensor of one number")
    expect(loss.requires_grad, "it has no gradient")
    (gradient,) = torch.autograd.grad(loss, logits)
    expect(loss.isfinite() and gradient.isfinite().all(), f"it is {loss.item():.3g}, or its gradient is not finite")
    return gradient
