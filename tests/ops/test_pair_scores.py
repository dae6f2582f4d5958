import pytest
import torch

from plantcept.ops.dense.pair_scores import pair_scores, plain_pair_scores


@pytest.mark.parametrize(("points", "pairs", "width"), [(1, 1, 1), (5, 0, 8), (50, 700, 19), (300, 256, 32)])
def test_outputs_and_gradients_match_plain_torch(points, pairs, width, device):
    torch.manual_seed(0)
    shapes = (points, 3, width), (width, 4), (width,)
    rows, mixing, verdict = leaves = [torch.randn(shape, device=device, requires_grad=True) for shape in shapes]
    links, extra, grad = torch.randint(points, (2, pairs)), torch.randn(pairs, 4), torch.randn(pairs)
    results = []
    for function in (pair_scores, plain_pair_scores):
        scores = function(rows, links.to(device), extra.to(device), mixing.T, verdict)
        results.append((scores, *torch.autograd.grad(scores, leaves, grad.to(device))))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
