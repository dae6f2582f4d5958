import pytest
import torch
from plantcept_stratified.layers import Block
from plantcept_swin3d import Swin3D, coarser, signal_pairs, signals, table_rows

from plantcept import Point


def painted():
    """One point to a voxel. Colours are sixty-fourths, so that adding to them rounds nothing."""
    torch.manual_seed(0)
    grid = (torch.rand(150, 3) * torch.tensor([14, 14, 3])).long().unique(dim=0)
    count = len(grid)
    return Point(
        coord=grid + torch.rand(count, 3),
        grid_coord=grid,
        feat=torch.randn(count, 6),
        color=torch.randint(32, (count, 3)) / 64,
        normal=torch.nn.functional.normalize(torch.randn(count, 3)),
        offset=torch.tensor([count]),
        grid_size=1.0,
    )


def finest(point):
    return Point(point, signal=signals(point), stride=1)


def test_the_published_size_is_the_references_but_for_one_bias():
    with torch.device("meta"):
        assert sum(each.numel() for each in Swin3D(6).parameters()) + 13 * 49 + 48 == 28_227_661


@pytest.mark.parametrize("shifted", [False, True])
@pytest.mark.parametrize("signal", ["color", "normal"])
@torch.no_grad()
def test_a_voxels_signal_reaches_its_window_and_no_further(signal, shifted):
    point, block = painted(), Block(16, 16, table_rows(5)[-1].stop, 1, 0)
    feat, changed = torch.randn(len(point.coord), 16), point[signal].clone()
    changed[60] = torch.tensor([0.8, 0, 0.6])
    before, after = (
        block(feat, signal_pairs(finest(each), 5, range(9), shifted))
        for each in (point, Point(point, **{signal: changed}))
    )
    window = (point.grid_coord + 2 * shifted) // 5
    assert torch.equal((before != after).any(dim=1), (window == window[60]).all(dim=1))


def test_bins_follow_the_formula():
    level = coarser(finest(painted()), 2)
    pairs = signal_pairs(level, 5, range(9), False)
    difference = level.signal[pairs.queries.repeat_interleave(pairs.starts.diff())] - level.signal[pairs.keys]
    expected = torch.cat([4 * difference[:, :3] / 2 + 20, 8 * difference[:, 3:] + 16], dim=1).floor()
    assert torch.equal(pairs.bins - torch.tensor([0, 40, 80, 120, 152, 184, 216, 248, 280]), expected.long())


def test_a_coarse_voxel_has_the_signals_of_its_most_typical_child():
    fine = finest(painted())
    coarse = coarser(fine, 3)
    assert torch.equal(coarse.grid_coord, (fine.grid_coord // 3).unique(dim=0))
    for cell, signal in zip(coarse.grid_coord, coarse.signal, strict=True):
        children = fine.signal[(fine.grid_coord // 3 == cell).all(dim=1)]
        distance = (children - children.mean(dim=0)).norm(dim=1)
        assert distance[(children == signal).all(dim=1)] <= distance.min() + 1e-3


@torch.no_grad()
def test_only_differences_of_colour_count_and_no_sign_of_a_normal():
    point, backbone = painted(), Swin3D(6, **Swin3D.small).eval()
    expected, signs = backbone(point).feat, torch.randn(len(point.coord), 1).sign()
    assert torch.equal(backbone(Point(point, color=point.color + 0.25)).feat, expected)
    assert torch.equal(backbone(Point(point, normal=point.normal * signs)).feat, expected)
    for name in ("color", "normal"):
        assert not torch.allclose(backbone(Point(point, **{name: point[name].flip(0)})).feat, expected)


@pytest.mark.parametrize(
    ("absent", "used"), [(["color", "normal"], [0, 1, 2]), (["color"], [0, 1, 2, 6, 7, 8]), ([], list(range(9)))]
)
def test_it_leaves_alone_the_tables_of_signals_that_the_batch_lacks(absent, used):
    backbone = Swin3D(6, **Swin3D.small)
    backbone(
        Point({key: value for key, value in painted().items() if key not in absent})
    ).feat.square().sum().backward()
    grad = backbone.decoder[0].attention.tables.grad
    assert [at for at, rows in enumerate(table_rows(backbone.windows[0])) if grad[:, list(rows)].any()] == used
