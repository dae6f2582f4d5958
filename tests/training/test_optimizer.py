import copy

import pytest
import torch
from torch import nn

from plantcept.training.optimizer import Optimizer, inverse_roots


def _adamw(layer):
    groups = [{"params": [layer.weight], "weight_decay": 0.05}, {"params": [layer.bias], "weight_decay": 0}]
    return torch.optim.AdamW(groups, 0.005, betas=(0.9, 0.98))


REFERENCES = {
    "adamw": _adamw,
    "adam": lambda layer: torch.optim.Adam(layer.parameters(), 0.005, weight_decay=0.05),
    "sgd": lambda layer: torch.optim.SGD(layer.parameters(), 0.005, momentum=0.9, weight_decay=0.05),
}


@pytest.mark.parametrize("kind", REFERENCES)
def test_it_matches_torch(kind):
    torch.manual_seed(0)
    ours = nn.Linear(30, 40)
    theirs, optimizer = copy.deepcopy(ours), Optimizer(ours, kind, 0.01, 0.05)
    reference = REFERENCES[kind](theirs)
    for batch in torch.randn(5, 8, 30):
        for layer in (ours, theirs):
            layer.zero_grad()
            layer(batch).square().mean().backward()
        assert optimizer.step(0.5)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_the_iteration_on_the_gram_matrix_keeps_directions_and_levels_singular_values():
    torch.manual_seed(0)
    matrix = torch.randn(500, 32) * torch.logspace(-1.5, 0, 32)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    in_own_basis = left.T @ matrix @ inverse_roots((matrix.T @ matrix)[None])[0] @ right.T
    assert (in_own_basis.diagonal() - 1).abs().max() < 0.35
    assert (in_own_basis - in_own_basis.diagonal().diag()).abs().max() < 0.01
