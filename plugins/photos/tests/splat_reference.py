"""Gaussian splatting in plain torch, every Gaussian against every pixel, and scenes to try it on."""

import numpy as np
import torch
from plantcept_photos.scene import Camera
from plantcept_photos.splatting.gaussians import Gaussians
from scipy.special import sph_harm_y


def looking_at_origin(position, width=44, height=36, focal=60.0):
    ahead = -np.asarray(position, float) / np.linalg.norm(position)
    right = np.cross(ahead, [0, 0, 1])
    right /= np.linalg.norm(right)
    rotation = np.array([right, np.cross(ahead, right), ahead])
    principal = np.array([width / 2 + 0.7, height / 2 - 1.1])
    return Camera(width, height, np.array([focal, 1.05 * focal]), principal, rotation, -rotation @ position)


def random_gaussians(count, seed, degree=2):
    generator = torch.Generator().manual_seed(seed)

    def normal(*shape):
        return torch.randn(count, *shape, generator=generator)

    harmonics = 0.2 * normal((degree + 1) ** 2 - 1, 3)
    return Gaussians(0.4 * normal(3), 0.7 * normal(3) - 2.8, normal(4), 3 * normal(), 0.5 + 0.3 * normal(3), harmonics)


def real_harmonics(directions):
    """Degrees 0 to 2 from SciPy's complex ones, whose signs splat files share."""
    x, y, z = (directions / np.linalg.norm(directions, axis=1, keepdims=True)).T
    columns = []
    for degree in range(3):
        for order in range(-degree, degree + 1):
            value = sph_harm_y(degree, abs(order), np.arccos(z), np.arctan2(y, x)) * (2**0.5 if order else 1)
            columns.append(value.imag if order < 0 else value.real)
    return np.column_stack(columns)


def axes_of(quaternion, scale):
    w, x, y, z = (quaternion / quaternion.norm(dim=1, keepdim=True)).T
    skew = torch.stack([0 * x, -z, y, z, 0 * x, -x, -y, x, 0 * x], dim=1).view(-1, 3, 3)
    return (torch.eye(3) + 2 * w[:, None, None] * skew + 2 * skew @ skew) * scale[:, None]


def plain_render(position, scale, quaternion, opacity, coefficients, camera, blur=0.15, nearest=0.2, shift=0):
    """Colour, opacity, and the offsets from every Gaussian to every pixel, whose gradient is kept."""
    rotation, focal = torch.tensor(camera.rotation), torch.tensor(camera.focal)
    local = position.double() @ rotation.T + torch.tensor(camera.translation)
    depth, slope = local[:, 2], local[:, :2] / local[:, 2:]
    jacobian = torch.cat([torch.eye(2).expand(len(local), 2, 2), -slope[..., None]], dim=2)
    spread = (jacobian * (focal / depth[:, None])[..., None]) @ rotation @ axes_of(quaternion.double(), scale.double())
    sharp = spread @ spread.mT
    covariance = sharp + blur * torch.eye(2)
    pixels = torch.cartesian_prod(torch.arange(camera.height), torch.arange(camera.width)).flip(1) + 0.5
    centre = slope * focal + torch.tensor(camera.principal) + shift
    offsets = pixels - centre[:, None]
    if offsets.requires_grad:
        offsets.retain_grad()
    falloff = torch.exp(-0.5 * ((offsets @ covariance.inverse()) * offsets).sum(dim=2))
    alpha = ((opacity * (sharp.det() / covariance.det()).sqrt())[:, None] * falloff).clamp(max=0.99)
    in_sight = (depth > nearest) & ((centre / torch.tensor([camera.width, camera.height]) - 0.5).abs() <= 1).all(dim=1)
    order = depth.argsort()
    alpha = (alpha * (alpha >= 1 / 255) * in_sight[:, None])[order]
    light = torch.cat([torch.ones(1, len(pixels)), 1 - alpha]).cumprod(dim=0)
    basis = torch.tensor(real_harmonics(position.detach().numpy() - camera.position))[:, : coefficients.shape[1]]
    color = (0.5 + (basis[..., None] * coefficients).sum(dim=1)).clamp(min=0)[order]
    size = (camera.height, camera.width, -1)
    return ((alpha * light[:-1]).T @ color).view(size), 1 - light[-1].view(size), offsets


def plain_image(gaussians, camera):
    """As the rasteriser gives it, but as height x width x 4; and the offsets."""
    position, log_scale, rotation, logit, color, harmonics = gaussians
    coefficients = torch.cat([(color[:, None] - 0.5) * 2 * np.pi**0.5, harmonics], dim=1)
    image, opacity, offsets = plain_render(position, log_scale.exp(), rotation, logit.sigmoid(), coefficients, camera)
    return torch.cat([image, 1 - opacity], dim=2), offsets
