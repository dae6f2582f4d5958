import torch

from plantcept.ops.geometry.link_geometry import link_geometry


def test_the_kernel_agrees_with_plain_torch_in_doubles():
    torch.manual_seed(0)
    coord, to_centre, pairs = 20 * torch.randn(200, 3), torch.randn(200, 3), torch.randint(200, (2, 3000))
    expected = link_geometry(coord.double(), to_centre.double(), pairs).float()
    torch.testing.assert_close(link_geometry(coord, to_centre, pairs), expected, atol=1e-4, rtol=1e-4)
