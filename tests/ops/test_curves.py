import pytest
import torch

from plantcept.ops.attention.curves import CURVES, curve_codes, curve_patches


def codes_of(grid, curve):
    return curve_codes(grid, torch.zeros(len(grid), dtype=torch.long), curve)


def test_z_order_interleaves_the_bits_of_x_y_and_z():
    grid = torch.randint(60_000, (50, 3), generator=torch.Generator().manual_seed(0))
    digits = [zip(*(f"{axis:016b}" for axis in voxel), strict=True) for voxel in grid.tolist()]
    assert codes_of(grid, "z").tolist() == [int("".join(map("".join, each)), 2) for each in digits]


@pytest.mark.parametrize("side", [2, 4, 8, 16])
def test_a_hilbert_curve_fills_a_cube_by_steps_across_faces(side):
    cube = torch.cartesian_prod(*[torch.arange(side)] * 3)
    codes, order = codes_of(cube, "hilbert").sort()
    assert codes.tolist() == list(range(side**3))
    assert (cube[order].diff(dim=0).abs().sum(dim=1) == 1).all()


def test_hilbert_codes_are_those_that_pointcept_gives():
    grid = torch.tensor([[1, 2, 3], [5, 0, 6], [6, 6, 1], [13, 2, 9], [0, 14, 7]])
    assert codes_of(grid[:3], "hilbert").tolist() == [48, 431, 279]
    assert codes_of(grid, "hilbert").tolist() == [36, 271, 151, 3560, 1681]


@pytest.mark.parametrize("curve", CURVES)
def test_codes_nest_and_ignore_other_clouds(curve):
    grid = torch.randint(13, (200, 3), generator=torch.Generator().manual_seed(0))
    codes = codes_of(grid, curve)
    assert torch.equal(codes >> 3, codes_of(grid >> 1, curve))
    assert torch.equal(codes, curve_codes(torch.cat([2 * grid, grid]), torch.arange(400) // 200, curve)[200:])
    if curve.endswith("-trans"):
        assert torch.equal(codes, codes_of(grid[:, [1, 0, 2]], curve.removesuffix("-trans")))


def test_an_unknown_curve_is_refused():
    with pytest.raises(ValueError, match="hilbert-trans"):
        codes_of(torch.zeros(1, 3), "peano")


@pytest.mark.parametrize("sizes", [(1,), (8, 16), (3, 21, 8, 1, 9), (5, 2)])
def test_patches_are_runs_of_a_cloud_and_the_last_reaches_back(sizes, device):
    batch = torch.repeat_interleave(torch.tensor(sizes))
    codes = torch.randperm(len(batch), generator=torch.Generator().manual_seed(0))
    expected = []
    for cloud in range(len(sizes)):
        along = [row for row in codes.argsort().tolist() if batch[row] == cloud]
        expected += [along[: start + 8][-8:] for start in range(0, len(along), 8)]
    rows, place, real = curve_patches(codes.to(device), batch.to(device), 8)
    real = torch.ones_like(rows, dtype=torch.bool) if real is None else real
    assert [patch[kept].tolist() for patch, kept in zip(rows, real, strict=True)] == expected
    for row, at in enumerate(place.tolist()):
        patch = next(number for number, members in enumerate(expected) if row in members)
        assert divmod(at, rows.shape[1]) == (patch, expected[patch].index(row))
