import pytest
import torch
from plantcept_stratified import StratifiedTransformer, stratified_pairs
from plantcept_stratified.layers import Block, Downsample, Stage

from plantcept import Point


def scattered(count):
    torch.manual_seed(0)
    return Point(coord=12 * torch.rand(count, 3), feat=torch.randn(count, 16), offset=torch.tensor([count]))


def test_the_published_size_is_the_references_but_for_one_bias_and_every_parameter_learns():
    backbone, point = StratifiedTransformer(6), scattered(150)
    assert sum(each.numel() for each in backbone.parameters()) + 13 * 49 + 48 == 8_022_925
    backbone(point.with_feat(point.feat[:, :6])).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())


@pytest.mark.parametrize("shifted", [False, True])
def test_beyond_its_small_window_a_query_hears_only_the_sampled_points_of_its_large_one(shifted):
    point, sampled, block = scattered(70), torch.arange(0, 70, 5), Block(16, 16, 192, 1, 0)
    pairs = stratified_pairs(point, sampled, 4, 16, shifted)
    heard = torch.autograd.functional.jacobian(lambda feat: block(feat, pairs)[:, 0], point.feat).any(dim=2)
    cells = [(point.coord - point.coord.amin(dim=0) + shifted * side / 2) // side for side in (4, 8)]
    small, large = ((cell[:, None] == cell).all(dim=2) for cell in cells)
    assert torch.equal(heard, small | large & torch.isin(torch.arange(70), sampled))
    assert len(pairs.keys) == heard.sum() > small.sum()
    offset = point.coord[pairs.queries.repeat_interleave(pairs.starts.diff())] - point.coord[pairs.keys]
    assert torch.equal(pairs.bins.long(), ((offset.double() + 8) // 0.25).long() + torch.tensor([0, 64, 128]))


def test_blocks_take_regular_and_shifted_windows_in_turn():
    class Recorder(torch.nn.Module):
        def forward(self, seen, pairs):
            return [*seen, pairs]

    assert Stage(Recorder() for _ in range(3))([], ["regular", "shifted"]) == ["regular", "shifted", "regular"]


@torch.no_grad()
def test_downsampling_equals_mapping_each_group():
    point, layer = scattered(60), Downsample(16, 24)
    coarse = point.subset(torch.arange(0, 60, 4))
    nearest = torch.cdist(coarse.coord, point.coord).argsort(dim=1)[:, :16]
    torch.testing.assert_close(layer(point, coarse).feat, layer.proj(point.feat[nearest]).amax(dim=1))
