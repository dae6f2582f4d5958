import pytest
import torch
from plantcept_spunet import SpUNet

from plantcept import Point


def test_it_has_as_many_parameters_as_the_reference():
    classifier = 96 * 20 + 20
    assert sum(each.numel() for each in SpUNet(6).parameters()) + classifier == 39_157_844


def test_its_features_match_the_same_network_on_spconv():
    pytest.importorskip("spconv")
    from spconv_reference import SpconvReference, settle

    torch.manual_seed(0)
    shell = torch.nn.functional.normalize(torch.randn(3000, 3)) * 17 + 18
    grid = torch.cat([shell.long().unique(dim=0), (shell * 0.7).long().unique(dim=0)])
    offset = torch.tensor([len(shell.long().unique(dim=0)), len(grid)])
    point = Point(coord=grid + 0.5, grid_coord=grid, feat=torch.randn(len(grid), 6), offset=offset, grid_size=1.0)
    backbone = settle(SpUNet(6), point)
    with torch.no_grad():
        expected = SpconvReference(backbone).on_one_thread(point)
        torch.testing.assert_close(backbone(point).feat, expected, atol=2e-3, rtol=2e-3)
