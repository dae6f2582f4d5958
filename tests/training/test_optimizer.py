import copy

import torch
from torch import nn

from plantcept.training.optimizer import Optimizer, inverse_roots


def test_adamw_matches_torch():
    torch.manual_seed(0)
    ours = nn.Linear(30, 40)
    theirs, optimizer = copy.deepcopy(ours), Optimizer(ours, "adamw", 0.01, 0.05)
    groups = [{"params": [theirs.weight], "weight_decay": 0.05}, {"params": [theirs.bias], "weight_decay": 0}]
    reference = torch.optim.AdamW(groups, 0.005, betas=(0.9, 0.98))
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
