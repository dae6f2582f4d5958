"""What a sparse convolution is given besides its features and its weight, on any device."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor


class KernelMap(NamedTuple):
    """Which input row meets which output row under each offset of a kernel; -1 where there is none."""

    inputs: Tensor  # offsets x output rows, int32
    outputs: Tensor | None  # offsets x input rows; None if it is `inputs` with the offsets reversed

    def check(self, feat: Tensor, weight: Tensor) -> None:
        """The kernels trust their indices, so a mismatch must not reach them."""
        expected = (self.inputs if self.outputs is None else self.outputs).shape[1], weight.shape[1]
        if feat.shape != expected or len(weight) != len(self.inputs):
            raise ValueError(
                f"an input of {tuple(feat.shape)} with a weight of {tuple(weight.shape)} does not fit a map of "
                f"{len(self.inputs)} offsets over {expected[0]} voxels"
            )


class Epilogue(NamedTuple):
    """What follows a convolution at inference, done while its sums are still in the cache."""

    affine: Tensor  # 2 x out: scale and shift
    residual: Tensor | None
    relu: bool
