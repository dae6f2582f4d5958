"""How far a rendering is from its photo."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

_SSIM_SHARE = 0.2
_C1, _C2 = 0.01**2, 0.03**2
_COVERING, _HAZE, _SOLIDITY = 0.015, 0.02, 0.06  # in the unit of a pixel's error


def photo_loss(image: Tensor, target: Tensor) -> Tensor:
    """L1 and 1 - SSIM, summed over the pixels of tiles x 3 x pixels. Each tile is one window of SSIM."""
    return _PhotoLoss.apply(image, target)


def haze_loss(light: Tensor, is_solid: Tensor) -> Tensor:
    """Drives each pixel to be clear or opaque. Before a plain backdrop, the photos alone would allow any mixture."""
    opacity = 1 - light
    return (opacity * (_COVERING + _HAZE * light - _SOLIDITY * is_solid * opacity)).sum()


class _PhotoLoss(torch.autograd.Function):
    """Autograd would pass over the pixels three times as often."""

    @staticmethod
    def forward(ctx: Any, image: Tensor, target: Tensor) -> Tensor:
        pixels = image.shape[2]
        mean, target_mean = image.mean(dim=2, keepdim=True), target.mean(dim=2, keepdim=True)
        error = image - target
        offset = mean - target_mean
        # SSIM's two factors are each 1 - (a squared difference) / (a sum of squares).
        squares = mean**2 + target_mean**2
        brightness, contrast = squares + _C1, (_mean_square(image) + _mean_square(target) - squares).clamp(min=0) + _C2
        dimming, blurring = offset**2 / brightness, (_mean_square(error) - offset**2) / contrast

        by_dimming = 2 * _SSIM_SHARE / 3 * (1 - blurring) / brightness
        by_blurring = 2 * _SSIM_SHARE / 3 * (1 - dimming) / contrast
        constant = by_dimming * (offset - dimming * mean) - by_blurring * (offset - blurring * mean)
        ctx.grad = torch.addcmul(constant, error, by_blurring).addcmul_(image, -by_blurring * blurring)
        ctx.grad.add_(error.sign(), alpha=(1 - _SSIM_SHARE) / 3)
        unlike = (1 - (1 - dimming) * (1 - blurring)).sum() * pixels
        return ((1 - _SSIM_SHARE) * error.abs_().sum() + _SSIM_SHARE * unlike) / 3

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor, None]:
        return ctx.grad * d_loss, None


def _mean_square(values: Tensor) -> Tensor:
    return torch.linalg.vector_norm(values, dim=2, keepdim=True) ** 2 / values.shape[2]
