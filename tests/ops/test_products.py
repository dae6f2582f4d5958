import pytest
import torch

from plantcept.nn import Linear, product
from plantcept.ops.dense import products


@pytest.fixture(autouse=True)
def _kernel_at_any_size(monkeypatch):
    monkeypatch.setattr(products, "_BEATS_TORCH", True)
    monkeypatch.setattr(products, "_LEAST_WORK", 1)
    torch.manual_seed(0)


def assert_as_in_float64(left, right, plus=None):
    leaves = [each.requires_grad_() for each in (left, right, plus) if each is not None]
    found, expected = product(*leaves), (left.double() @ right.double() + (0 if plus is None else plus)).float()
    grad = torch.randn_like(found)
    results = [(out, *torch.autograd.grad(out, leaves, grad)) for out in (found, expected)]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("columns", [1, 3, 16, 17, 32, 48, 63, 64, 65, 150])
@pytest.mark.parametrize(("rows", "depth"), [(1, 1), (11, 3), (96, 64), (203, 300), (5, 600)])
def test_every_edge_of_a_tile(rows, depth, columns):
    for plus in None, torch.randn(columns), torch.randn(rows, columns):
        assert_as_in_float64(torch.randn(rows, depth), torch.randn(depth, columns), plus)


def test_groups_batches_and_views(device):
    def drawn(*shape):
        return torch.randn(shape, device=device)

    assert_as_in_float64(drawn(40, 7, 10), drawn(20, 10).T, drawn(20))
    assert_as_in_float64(drawn(7, 40, 10).transpose(0, 1), drawn(10, 20), drawn(40, 1, 20))
    assert_as_in_float64(drawn(7, 40, 10).transpose(0, 1), drawn(10, 20), drawn(20, 7, 40).permute(2, 1, 0))
    assert_as_in_float64(drawn(9, 12, 4).mT, drawn(9, 12, 33), drawn(33))
    assert_as_in_float64(drawn(18, 200).T[::2, 1:], drawn(17, 50)[:, 5:])
    assert_as_in_float64(drawn(0, 5), drawn(5, 3))


@pytest.mark.parametrize("right", [torch.ones(4, 3), torch.ones(5, 3).double()])
def test_operands_that_do_not_fit_are_refused(right):
    with pytest.raises(RuntimeError):
        product(torch.ones(9, 5), right)


@pytest.mark.parametrize("bias", [False, True])
def test_the_layer_equals_torchs_and_may_be_changed_in_place(bias):
    layer, feat, plus = Linear(5, 7, bias), torch.randn(30, 4, 5), torch.randn(30, 4, 7)
    torch.testing.assert_close(layer(feat, plus).relu_(), (torch.nn.Linear.forward(layer, feat) + plus).relu())
