"""A `spunet` with the same weights, computed by spconv: the peer for speed and the oracle for outputs."""

import spconv.pytorch as spconv
import torch
from torch import nn


def settle(backbone, point):
    """Give an untrained backbone the statistics of a trained one, so that its features neither die nor explode."""
    for layer in backbone.modules():
        if isinstance(layer, nn.BatchNorm1d):
            layer.momentum = 1.0
            nn.init.uniform_(layer.weight, 0.5, 1.5)
            nn.init.normal_(layer.bias, std=0.2)
    with torch.no_grad():
        backbone.train()(point)
    return backbone.eval()


class SpconvReference:
    """Takes a `Point` with one point in each voxel. Layers on one level share their neighbour table."""

    def __init__(self, backbone):
        self.stem, self.unet, self._layers = backbone.stem, backbone.unet, {}

    @torch.no_grad()
    def __call__(self, point):
        indices = torch.cat([point.batch[:, None], point.grid_coord], dim=1).int()
        shape = (point.grid_coord.amax(dim=0) + 96).tolist()
        tensor = spconv.SparseConvTensor(point.feat, indices, shape, len(point.offset))
        tensor, skips = self._conv(self.stem, tensor, spconv.SubMConv3d, "stem"), []
        for level, down in enumerate(self.unet.down):
            skips.append(tensor)
            tensor = self._conv(down, tensor, spconv.SparseConv3d, f"down{level}", stride=2)
            tensor = self._stage(self.unet.encoder[level + 1], tensor, level + 1)
        for level in reversed(range(len(skips))):
            tensor = self._conv(self.unet.up[level], tensor, spconv.SparseInverseConv3d, f"down{level}")
            tensor = tensor.replace_feature(torch.cat([tensor.features, skips[level].features], dim=1))
            tensor = self._stage(self.unet.decoder[level], tensor, level)
        return tensor.features

    def on_one_thread(self, point):
        """With more threads, spconv 2.3.8's CPU build gives other sums on every call."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return self(point)
        finally:
            torch.set_num_threads(threads)

    def _stage(self, blocks, tensor, level):
        for block in blocks:
            residual = self._conv(block.shortcut, tensor, spconv.SubMConv3d, None) if block.shortcut else tensor
            tensor = self._conv(block.first, tensor, spconv.SubMConv3d, f"level{level}")
            tensor = self._conv(block.second, tensor, spconv.SubMConv3d, f"level{level}", residual)
        return tensor

    def _conv(self, ours, tensor, kind, key, residual=None, **options):
        if ours not in self._layers:
            weight = ours.conv.weight
            size = round(len(weight) ** (1 / 3))
            layer = kind(*weight.shape[1:], size, bias=False, indice_key=key, **options).eval()
            # spconv reads a 1 x 1 x 1 weight as in x out, whatever its shape says.
            layer.weight.copy_((weight if size == 1 else weight.permute(2, 0, 1)).reshape(layer.weight.shape))
            self._layers[ours] = layer
        tensor = self._layers[ours](tensor)
        feat = ours.norm(tensor.features)
        if residual is not None:
            feat += residual.features
        return tensor.replace_feature(feat.relu_() if ours.relu else feat)
