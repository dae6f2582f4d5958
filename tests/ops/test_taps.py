import pytest
import torch
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import DepthwiseConv, taps_at


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_on_pixels_it_is_an_image_convolution(device, dtype):
    torch.manual_seed(0)
    pixels = torch.cartesian_prod(torch.arange(6.0), torch.arange(5.0), torch.zeros(1))
    point = Point(coord=pixels.repeat(2, 1), offset=torch.tensor([30, 60])).to(device)
    shifts = torch.cartesian_prod(torch.arange(-1.0, 2), torch.arange(-1.0, 2), torch.zeros(1)).to(device)
    layer = DepthwiseConv(11, 9).to(device, dtype)
    torch.nn.init.normal_(layer.bias)
    feat = torch.randn(60, 11).to(device, dtype).requires_grad_()

    found = layer(feat, taps_at(point, shifts, 0.5))
    images, filters = feat.view(2, 6, 5, 11).permute(0, 3, 1, 2), layer.weight[0].T.reshape(11, 1, 3, 3)
    expected = F.conv2d(images, filters, layer.bias, padding=1, groups=11).permute(0, 2, 3, 1).reshape(60, 11)
    torch.testing.assert_close(found, expected)
    grad, inputs = torch.randn_like(found), (feat, layer.weight, layer.bias)
    torch.testing.assert_close(*(torch.autograd.grad(out, inputs, grad) for out in (found, expected)))


def test_taps_equal_a_search_of_all_pairs(device):
    torch.manual_seed(0)
    point = Point(coord=2 * torch.randn(81, 3), offset=torch.tensor([50, 51, 81])).to(device)
    shifts = torch.randn(81, 4, 3).to(device)
    distance = ((point.coord[:, None] + shifts)[:, :, None] - point.coord).norm(dim=3)
    nearest, rows = distance.masked_fill((point.batch[:, None] != point.batch)[:, None], torch.inf).min(dim=2)
    assert 0.2 < (nearest > 1).float().mean() < 0.8
    assert torch.equal(taps_at(point, shifts, 1.0), rows.masked_fill(nearest > 1, 81))


def test_taps_and_weights_that_do_not_fit_never_reach_the_kernel():
    layer, feat, taps = DepthwiseConv(5, 2), torch.randn(4, 5), torch.tensor([[0, 4]])
    with pytest.raises(IndexError):
        layer(feat, -taps)
    with pytest.raises(ValueError, match="do not fit"):
        layer(feat[:, :3], taps)
    torch.testing.assert_close(layer(feat, taps), layer.double()(feat, taps).float())
