import torch

from plantcept.nn import member_max


def test_it_equals_amax(device):
    torch.manual_seed(0)
    groups, grad = torch.randn(7, 5, 11, device=device, requires_grad=True), torch.randn(7, 11, device=device)
    found, expected = ((out, torch.autograd.grad(out, groups, grad)) for out in (member_max(groups), groups.amax(1)))
    torch.testing.assert_close(found, expected)
