import torch
from plantcept_point_transformer.v3 import Level, PointTransformerV3, SerializedAttention

from plantcept import Point
from plantcept.nn import CURVES, Voxels, curve_codes, curve_patches


def sheet(count):
    torch.manual_seed(0)
    coord = torch.rand(count, 3) * torch.tensor([20, 20, 2])
    feat, offset = torch.randn(count, 6), torch.tensor([count])
    return Point(coord=coord, grid_coord=coord.long(), feat=feat, offset=offset, grid_size=1.0)


def test_the_published_size_has_the_parameters_of_the_reference():
    with torch.device("meta"):
        assert sum(each.numel() for each in PointTransformerV3(6).parameters()) + 20 * 65 == 46_167_572


@torch.no_grad()
def test_in_one_patch_a_cloud_attends_densely_and_to_itself_alone():
    torch.manual_seed(0)
    layer, plain, feat = SerializedAttention(32, 16), torch.nn.MultiheadAttention(32, 2), torch.randn(25, 32)
    plain.in_proj_weight, plain.in_proj_bias, plain.out_proj = layer.qkv.weight, layer.qkv.bias, layer.proj
    found = layer(feat, curve_patches(torch.randperm(25), torch.arange(25) // 18, 1024))
    torch.testing.assert_close(found, torch.cat([plain(part, part, part)[0] for part in feat.split(18)]))


def test_a_point_hears_only_its_patch_and_the_last_patch_reaches_back():
    layer, patches = SerializedAttention(16, 16), curve_patches(torch.arange(13), torch.arange(13) // 10, 4)
    jacobian = torch.autograd.functional.jacobian(lambda feat: layer(feat, patches).sum(dim=1), torch.randn(13, 16))
    heard = [row.any(dim=1).nonzero()[:, 0].tolist() for row in jacobian]
    assert heard == [[0, 1, 2, 3]] * 4 + [[4, 5, 6, 7]] * 4 + [[6, 7, 8, 9]] * 2 + [[10, 11, 12]] * 3


def test_a_coarser_level_keeps_to_the_curves():
    point = sheet(200)
    voxels = Voxels.of(point.grid_coord, point.batch)[0]

    def codes(voxels):
        return torch.stack([curve_codes(voxels.grid_coord, voxels.batch, curve) for curve in CURVES])

    level, parent = Level(voxels, codes(voxels), 16, shuffle=False).coarser()
    assert torch.equal(level.voxels.grid_coord[parent], voxels.grid_coord // 2)
    assert torch.equal(level.codes, codes(level.voxels))


@torch.no_grad()
def test_curves_are_shuffled_in_training_only():
    point, backbone = sheet(200), PointTransformerV3(6, **PointTransformerV3.small)
    assert not torch.allclose(backbone(point).feat, backbone(point).feat, atol=1e-3)
    assert torch.equal(backbone.eval()(point).feat, backbone(point).feat)


@torch.no_grad()
def test_a_decoders_first_convolution_sees_the_skip_alone():
    point, seen = sheet(200), []
    backbone = PointTransformerV3(6, (16, 16), (1, 1), (16,), (2,)).eval()
    backbone.from_skip[0].register_forward_hook(lambda layer, inputs, out: seen.append(out))
    for block in backbone.decoder[0]:
        block.conv.register_forward_hook(lambda layer, inputs, out: seen.append(inputs[0]))
    backbone(point)
    assert [torch.equal(seen[0], convolved) for convolved in seen[1:]] == [True, False]
