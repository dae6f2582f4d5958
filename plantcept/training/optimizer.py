"""AdamW, alone or with Muon for the hidden weight matrices, and the plain Adam and SGD of the papers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim.adam import adam
from torch.optim.adamw import adamw

from plantcept.nn import SparseConv, product

_LARGEST_GRADIENT = 5.0
_SGD_MOMENTUM = 0.9
_MUON_RATE = 2.5  # times the plan's learning rate
_MUON_MOMENTUM = 0.95
_MUON_NARROWEST = 24  # thinner matrices are the network's inputs and outputs, which do better with AdamW
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315


class Optimizer:
    """Its whole state is named tensors, so a checkpoint needs no pickle."""

    def __init__(self, network: nn.Module, kind: str, learning_rate: float, weight_decay: float) -> None:
        self.kind, self.learning_rate, self.weight_decay = kind, learning_rate, weight_decay
        self._parameters = {name: each for name, each in network.named_parameters() if each.requires_grad}
        self._sparse = {f"{name}.weight" for name, layer in network.named_modules() if isinstance(layer, SparseConv)}
        self._groups: dict[str, list[str]] = {"muon": [], "decayed": [], "plain": []}
        self._state: dict[str, Tensor] = {}
        for name, parameter in self._parameters.items():
            self._state[f"{name}.mean"] = torch.zeros_like(parameter)
            if kind == "muon" and parameter.ndim > 1 and self._matrix(name, parameter).shape[1] >= _MUON_NARROWEST:
                self._groups["muon"].append(name)
            elif kind != "sgd":
                self._groups["decayed" if parameter.ndim > 1 else "plain"].append(name)
                self._state[f"{name}.square"] = torch.zeros_like(parameter)
                self._state[f"{name}.step"] = torch.zeros((), device=parameter.device)

    def state_dict(self) -> dict[str, Tensor]:
        return self._state

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        for name, tensor in self._state.items():
            tensor.copy_(state[name])

    @torch.no_grad()
    def step(self, share: float) -> bool:
        """Update at a share of the peak rate. If a gradient is not finite, change nothing and return False."""
        grads = {name: each.grad.contiguous() for name, each in self._parameters.items() if each.grad is not None}
        norm = float(nn.utils.get_total_norm(grads.values(), foreach=True))
        if not norm < float("inf"):
            return False
        if norm > _LARGEST_GRADIENT:
            for grad in grads.values():
                grad *= _LARGEST_GRADIENT / norm
        muon, decayed, plain = ({n: grads[n] for n in names if n in grads} for names in self._groups.values())
        rate = share * self.learning_rate
        if self.kind == "sgd":
            self._sgd(grads, rate)
        else:
            self._adam(decayed, rate, self.weight_decay)
            self._adam(plain, rate, self.weight_decay if self.kind == "adam" else 0.0)
            self._muon(muon, rate * _MUON_RATE)
        return True

    def _sgd(self, grads: Mapping[str, Tensor], rate: float) -> None:
        for name, grad in grads.items():
            weight, mean = self._parameters[name], self._state[f"{name}.mean"]
            weight.sub_(mean.mul_(_SGD_MOMENTUM).add_(grad).add_(weight, alpha=self.weight_decay), alpha=rate)

    def _adam(self, grads: Mapping[str, Tensor], rate: float, decay: float) -> None:
        # The function, since the class takes two seconds to import torch's compiler.
        means, squares, steps = ([self._state[f"{n}.{part}"] for n in grads] for part in ("mean", "square", "step"))
        parameters: list[Tensor] = [self._parameters[name] for name in grads]
        update, beta2 = (adam, 0.999) if self.kind == "adam" else (adamw, 0.98)
        update(
            parameters, list(grads.values()), means, squares, [], steps, fused=True, amsgrad=False,
            beta1=0.9, beta2=beta2, lr=rate, weight_decay=decay, eps=1e-8, maximize=False,
        )  # fmt: skip

    def _muon(self, grads: Mapping[str, Tensor], rate: float) -> None:
        """Step along the momentum with all its singular values brought near 1."""
        by_width: dict[int, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for name, grad in grads.items():
            mean = self._state[f"{name}.mean"].lerp_(grad, 1 - _MUON_MOMENTUM)
            direction = self._matrix(name, grad.lerp_(mean, _MUON_MOMENTUM))
            by_width[direction.shape[1]].append((self._matrix(name, self._parameters[name]), direction))
        for pairs in by_width.values():
            whiteners = inverse_roots(torch.stack([product(direction.T, direction) for _, direction in pairs]))
            for (weight, direction), whitener in zip(pairs, whiteners, strict=True):
                weight.mul_(1 - rate * self.weight_decay).sub_(product(direction, whitener), alpha=rate)

    def _matrix(self, name: str, values: Tensor) -> Tensor:
        """A tall view of a weight, with its outputs along one axis and its inputs along the other."""
        matrix = values.view(-1, values.shape[-1]) if name in self._sparse else values.view(len(values), -1)
        return matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T


def inverse_roots(grams: Tensor) -> Tensor:
    """For each XᵀX of a batch, the Q for which XQ is five Newton-Schulz steps from X towards orthogonality.

    Iterating on the small square matrix spares eight of the ten products with the tall one.
    """
    constant, linear, square = _NEWTON_SCHULZ
    trace = grams.diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None] + 1e-20
    grams, root = grams / trace, None
    for steps_left in reversed(range(5)):
        factor = product(square * grams, grams, linear * grams)
        factor.diagonal(dim1=1, dim2=2).add_(constant)
        root = factor if root is None else product(root, factor)
        if steps_left:
            grams = product(product(factor, grams), factor)
    assert root is not None
    return root / trace.sqrt()
