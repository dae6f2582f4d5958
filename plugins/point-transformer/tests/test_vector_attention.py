import pytest
import torch
from plantcept_point_transformer.v1 import PointTransformerV1, VectorAttention
from plantcept_point_transformer.v2 import GridPool, GroupedVectorAttention, PointTransformerV2
from plantcept_point_transformer.vector_attention import Neighbours, aggregate

from plantcept import Point

LAYERS = {
    "v1": lambda: VectorAttention(16),
    "v2": lambda: GroupedVectorAttention(16, multiplier=False),
    "v2 of the paper": lambda: GroupedVectorAttention(16, multiplier=True),
}


def scattered(*ends):
    torch.manual_seed(0)
    return Point(coord=5 * torch.rand(ends[-1], 3), feat=torch.randn(ends[-1], 16), offset=torch.tensor(ends))


@pytest.mark.parametrize(
    ("model", "options", "count", "reference"),
    [
        (PointTransformerV1, {}, 7_765_691, 7_767_729),
        (PointTransformerV2, {}, 3_899_971, 3_908_641),
        (PointTransformerV2, {"multiplier": True}, 4_431_859, 4_442_755),
    ],
)
def test_the_published_size_is_the_references_and_every_parameter_learns(model, options, count, reference):
    backbone = model(6, **options)
    assert sum(each.numel() for each in backbone.parameters()) + 13 * (backbone.out_channels + 1) == count
    assert count == pytest.approx(reference, rel=0.005)
    point = scattered(150, 165)
    backbone(Point(point, feat=point.feat[:, :6], grid_size=1.0)).feat.square().mean().backward()
    assert all(each.grad.isfinite().all() for each in backbone.parameters())


@pytest.mark.parametrize("name", LAYERS)
@torch.no_grad()
def test_it_equals_the_formula_point_by_point(name):
    point, layer = scattered(20, 23), LAYERS[name]().eval()
    found = layer(point.feat, Neighbours.of(point, 6))
    q, k, v = layer.query(point.feat), layer.key(point.feat), layer.value(point.feat)
    for i in range(23):
        mates = torch.nonzero(point.batch == point.batch[i])[:, 0]
        j = mates[(point.coord[mates] - point.coord[i]).norm(dim=1).argsort()[:6]]
        offset = point.coord[j] - point.coord[i]
        relation = (k[j] - q[i]) * (layer.multiplier(offset) if "paper" in name else 1) + layer.position(offset)
        weight = layer.weigh(relation if name == "v1" else layer.to_groups(relation)).softmax(dim=0)
        expected = (weight.repeat_interleave(8, dim=1) * (v[j] + layer.position(offset))).sum(dim=0)
        torch.testing.assert_close(found[i], expected)


@pytest.mark.parametrize("name", LAYERS)
@torch.no_grad()
def test_weights_differ_between_groups_and_position_counts_only_relatively(name):
    point, layer = scattered(40), LAYERS[name]()
    near = Neighbours.of(point, 6)
    weights = layer.weights(point.feat, layer.position(near.offsets), near)
    torch.testing.assert_close(weights.sum(dim=1), torch.ones(40, 2))
    assert weights.shape == (40, 6, 2) and weights.diff(dim=2).abs().max() > 0.05
    moved = Neighbours.of(Point(point, coord=point.coord + 7), 6)
    torch.testing.assert_close(layer(point.feat, moved), layer(point.feat, near), atol=1e-4, rtol=0)
    layer.value.weight.zero_(), layer.value.bias.zero_()
    assert layer(point.feat, near).std(dim=0).mean() > 0.01


def test_the_kernel_has_the_gradients_of_plain_torch():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(30, 5, 3), (30, 24), (30, 5, 24)]]
    rows, grad = torch.randint(30, (30, 5)), torch.randn(30, 24)
    outputs = aggregate(*inputs, rows), aggregate(*(each.double() for each in inputs), rows).float()
    torch.testing.assert_close(*[(out, *torch.autograd.grad(out, inputs, grad)) for out in outputs])


@torch.no_grad()
def test_pooling_leaves_one_point_at_the_mean_of_each_cell_of_each_cloud():
    point, layer = scattered(50, 80), GridPool(16, 8).eval()
    cells = torch.cat([(part - part.amin(dim=0)) // 2 for part in point.coord.split(point.sizes())])
    cell = torch.cat([point.batch[:, None], cells], dim=1).unique(dim=0, return_inverse=True)[1]
    members, pooled = [cell == number for number in cell.unique()], layer(point, 2)
    torch.testing.assert_close(pooled.coord, torch.stack([point.coord[rows].mean(dim=0) for rows in members]))
    torch.testing.assert_close(pooled.feat, torch.stack([layer.proj(point.feat[rows]).amax(dim=0) for rows in members]))
    assert pooled.batch.tolist() == [point.batch[rows].unique().item() for rows in members]
