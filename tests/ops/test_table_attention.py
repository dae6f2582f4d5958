import pytest
import torch

from plantcept import Point
from plantcept.nn import TableAttention, window_pairs, window_partition
from plantcept.ops.attention.table_attention import plain_table_attention, table_attention

TABLES = range(8), range(8, 16), range(20, 24)


def scattered(device="cpu"):
    torch.manual_seed(0)
    return Point(coord=torch.rand(91, 3) * 9 - 20, offset=torch.tensor([60, 61, 91])).to(device)


def share_a_window(point, size, shift):
    cells = torch.cat([(part - part.amin(dim=0) + shift) // size for part in point.coord.split(point.sizes())])
    return (cells[:, None] == cells).all(dim=2) & (point.batch[:, None] == point.batch)


def dense_bins(signal):
    steps = (signal[:, None] - signal).floor().long()
    columns = [(steps[..., at] + rows[len(rows) // 2]).clamp(rows[0], rows[-1]) for at, rows in enumerate(TABLES)]
    return torch.stack(columns, dim=2)


@pytest.mark.parametrize("shift", [0, 2])
@pytest.mark.parametrize("stratified", [False, True])
def test_pairs_are_those_found_by_brute_force_and_each_comes_once(shift, stratified):
    point, sampled = scattered(), torch.arange(90, 0, -4)
    expected, distant = share_a_window(point, 4, shift), None
    if stratified:
        expected |= share_a_window(point, 8, 2 * shift) & torch.isin(torch.arange(91), sampled)
        distant = window_partition(point, 8, 2 * shift), sampled
    pairs = window_pairs(window_partition(point, 4, shift), point.coord, TABLES, distant)
    query = pairs.queries.repeat_interleave(pairs.starts.diff())
    assert sorted(torch.stack([query, pairs.keys], dim=1).tolist()) == expected.nonzero().tolist()
    assert torch.equal(pairs.bins.long(), dense_bins(point.coord)[query, pairs.keys])


@pytest.mark.parametrize("attention", [table_attention, plain_table_attention])
@pytest.mark.parametrize("spread", [0.5, 6])  # the larger overflows a naive softmax
def test_it_equals_masked_dense_attention_and_so_do_its_gradients(attention, spread, device):
    point = scattered(device)
    qkv = (spread * torch.randn(91, 3, 2, 8, device=device)).requires_grad_()
    tables, grad = torch.randn(3, 24, 2, 8, device=device, requires_grad=True), torch.randn(91, 2, 8, device=device)
    (q, k, v), (for_q, for_k, for_v) = qkv.unbind(1), tables[:, dense_bins(point.coord)].sum(dim=3)
    logits = (q[:, None] * k + q[:, None] * for_q + k * for_k).sum(dim=3)
    weight = logits.masked_fill(~share_a_window(point, 4, 0)[..., None], -torch.inf).softmax(dim=1)
    expected = (weight[..., None] * (v + for_v)).sum(dim=1)
    found = attention(qkv, tables, window_pairs(window_partition(point, 4), point.coord, TABLES))
    results = [(out, *torch.autograd.grad(out, [qkv, tables], grad)) for out in (found, expected)]
    torch.testing.assert_close(*results, atol=1e-4 * spread**2, rtol=1e-3)


@torch.no_grad()
def test_without_tables_the_layer_is_torchs_multi_head_attention():
    point, layer, feat = scattered(), TableAttention(16, 8, 24), torch.randn(91, 16)
    layer.tables.zero_()
    plain = torch.nn.MultiheadAttention(16, 2)
    plain.in_proj_weight, plain.in_proj_bias, plain.out_proj = layer.qkv.weight, layer.qkv.bias, layer.proj
    found = layer(feat, window_pairs(window_partition(point, 4), point.coord, TABLES))
    torch.testing.assert_close(found, plain(feat, feat, feat, attn_mask=~share_a_window(point, 4, 0))[0])


@pytest.mark.parametrize(("points", "rows"), [(90, 24), (91, 20)])
def test_pairs_that_do_not_fit_never_reach_the_kernel(points, rows):
    point = scattered()
    pairs = window_pairs(window_partition(point, 4), point.coord, TABLES)
    with pytest.raises(ValueError, match="do not fit"):
        table_attention(torch.zeros(points, 3, 2, 8), torch.zeros(3, rows, 2, 8), pairs)
