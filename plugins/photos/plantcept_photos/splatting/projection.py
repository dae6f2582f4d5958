"""Each Gaussian's footprint in one image, and the gradient of that step.

A footprint is a row of: its centre in pixels (0, 1), its inverse covariance xx, xy, yy (2-4), opacity (5; zero if it
is out of sight), colour (6-8), depth (9) and the depth's change per pixel (10, 11).
"""

from __future__ import annotations

import math

import numba
import numpy as np

NEAREST = 0.2  # depth, in radii of the subject
BLUR = 0.15  # the variance of a pixel's filter. Footprints fade as it widens them, so that thin stems stay thin
MARGIN = 0.5  # of the image's size: beyond that, the linear projection of a covariance goes wild
FOOTPRINT = 12

Vector = tuple[float, float, float]

_helper = numba.njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
_kernel = numba.njit(cache=True, fastmath=True, error_model="numpy", parallel=True)


@_helper
def basis(x: float, y: float, z: float) -> tuple[float, ...]:
    """The real spherical harmonics of degrees 1 and 2, with the order and signs of splat files."""
    first, second = math.sqrt(3 / (4 * math.pi)), math.sqrt(15 / (4 * math.pi))
    return (
        -first * y,
        first * z,
        -first * x,
        second * x * y,
        -second * y * z,
        second / math.sqrt(12) * (3 * z * z - 1),
        -second * x * z,
        second / 2 * (x * x - y * y),
    )


@_helper
def _row(values: np.ndarray, row: int) -> Vector:
    return np.float64(values[row, 0]), np.float64(values[row, 1]), np.float64(values[row, 2])


@_helper
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_helper
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_helper
def _mix(s: float, a: Vector, t: float, b: Vector) -> Vector:
    return s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2]


@_helper
def _along(axes: tuple[Vector, Vector, Vector], vector: Vector) -> Vector:
    return _dot(axes[0], vector), _dot(axes[1], vector), _dot(axes[2], vector)


@_helper
def _weighted(axes: tuple[Vector, Vector, Vector], weights: Vector) -> Vector:
    return _mix(1.0, _mix(weights[0], axes[0], weights[1], axes[1]), weights[2], axes[2])


@_helper
def _axes(rotation: np.ndarray, scale: np.ndarray, row: int) -> tuple[Vector, Vector, Vector]:
    """The Gaussian's axes in the scene, each one standard deviation long."""
    (w, x, y), z, (a, b, c) = _row(rotation, row), np.float64(rotation[row, 3]), _row(scale, row)
    k = 2 / (w * w + x * x + y * y + z * z)
    return (
        (a - a * k * (y * y + z * z), a * k * (x * y + w * z), a * k * (x * z - w * y)),
        (b * k * (x * y - w * z), b - b * k * (x * x + z * z), b * k * (y * z + w * x)),
        (c * k * (x * z + w * y), c * k * (y * z - w * x), c - c * k * (x * x + y * y)),
    )


@_helper
def _sight(position: np.ndarray, row: int, camera: np.ndarray) -> tuple[Vector, float, float, float, Vector, Vector]:
    """The ray to the Gaussian, its slopes and depth, and the gradients in the scene of the pixel's x and y."""
    right, down, ahead = _row(camera, 0), _row(camera, 1), _row(camera, 2)
    ray = _mix(1.0, _row(position, row), -1.0, _row(camera, 3))
    depth = max(_dot(ray, ahead), NEAREST)
    x, y, zoom_x, zoom_y = _dot(ray, right) / depth, _dot(ray, down) / depth, camera[4, 0] / depth, camera[5, 0] / depth
    return ray, x, y, depth, _mix(zoom_x, right, -zoom_x * x, ahead), _mix(zoom_y, down, -zoom_y * y, ahead)


@_helper
def _basis_along(ray: Vector) -> tuple[float, ...]:
    k = 1 / math.sqrt(_dot(ray, ray))
    return basis(k * ray[0], k * ray[1], k * ray[2])


@_kernel
def project(
    position: np.ndarray,
    scale: np.ndarray,
    rotation: np.ndarray,
    opacity: np.ndarray,
    color: np.ndarray,
    harmonics: np.ndarray,
    camera: np.ndarray,
    out: np.ndarray,
) -> None:
    """The rows of `camera` are its three axes, its position, and for x and y its focal length, centre and size."""
    for row in numba.prange(len(position)):
        ray, x, y, depth, to_x, to_y = _sight(position, row, camera)
        x, y = x * camera[4, 0] + camera[4, 1], y * camera[5, 0] + camera[5, 1]
        out[row, 5], out[row, 9] = 0, depth
        if depth <= NEAREST or max(abs(x / camera[4, 2] - 0.5), abs(y / camera[5, 2] - 0.5)) > 0.5 + MARGIN:
            continue
        axes = _axes(rotation, scale, row)
        u, v, w = _along(axes, to_x), _along(axes, to_y), _along(axes, _row(camera, 2))
        xx, xy, yy = _dot(u, u), _dot(u, v), _dot(v, v)
        inverse = 1 / ((xx + BLUR) * (yy + BLUR) - xy * xy)
        a, b, c = (yy + BLUR) * inverse, -xy * inverse, (xx + BLUR) * inverse
        out[row, 0], out[row, 1], out[row, 2], out[row, 3], out[row, 4] = x, y, a, b, c
        out[row, 5] = opacity[row] * math.sqrt(max((xx * yy - xy * xy) * inverse, 0))
        out[row, 10], out[row, 11] = a * _dot(w, u) + b * _dot(w, v), b * _dot(w, u) + c * _dot(w, v)
        rgb, weights = _row(color, row), _basis_along(ray)
        for k in range(harmonics.shape[1]):
            rgb = _mix(1.0, rgb, weights[k], (harmonics[row, k, 0], harmonics[row, k, 1], harmonics[row, k, 2]))
        out[row, 6], out[row, 7], out[row, 8] = max(rgb[0], 0), max(rgb[1], 0), max(rgb[2], 0)


@_kernel
def project_backward(
    position: np.ndarray,
    scale: np.ndarray,
    rotation: np.ndarray,
    opacity: np.ndarray,
    camera: np.ndarray,
    footprints: np.ndarray,
    grad: np.ndarray,
    d_position: np.ndarray,
    d_log_scale: np.ndarray,
    d_rotation: np.ndarray,
    d_logit: np.ndarray,
    d_color: np.ndarray,
    d_harmonics: np.ndarray,
) -> None:
    """`grad` is by each footprint's centre, covariance, log opacity and colour. The results must start as zeros.

    The direction of view counts as a constant: a Gaussian should not move in order to change its colour.
    """
    for row in numba.prange(len(position)):
        fade = grad[row, 5]
        if fade == 0:
            continue
        ray, _, _, depth, to_x, to_y = _sight(position, row, camera)
        axes, ahead = _axes(rotation, scale, row), _row(camera, 2)
        u, v = _along(axes, to_x), _along(axes, to_y)
        xx, xy, yy = _dot(u, u), _dot(u, v), _dot(v, v)
        inverse = 1 / max(xx * yy - xy * xy, 1e-20)
        twice_xx = 2 * grad[row, 2] + fade * (yy * inverse - footprints[row, 2])
        d_xy = grad[row, 3] - fade * (xy * inverse + footprints[row, 3])
        twice_yy = 2 * grad[row, 4] + fade * (xx * inverse - footprints[row, 4])
        d_u, d_v = _mix(twice_xx, u, d_xy, v), _mix(d_xy, u, twice_yy, v)
        d_to_x, d_to_y = _weighted(axes, d_u), _weighted(axes, d_v)

        by_x, by_y = grad[row, 0] - _dot(d_to_x, ahead) / depth, grad[row, 1] - _dot(d_to_y, ahead) / depth
        moved = _weighted((to_x, to_y, ahead), (by_x, by_y, -(_dot(d_u, u) + _dot(d_v, v)) / depth))
        torque = _mix(1.0, _cross(d_to_x, to_x), 1.0, _cross(d_to_y, to_y))
        w, vector = rotation[row, 0], (rotation[row, 1], rotation[row, 2], rotation[row, 3])
        length = w * w + _dot(vector, vector)
        turned = _mix(2 * w / length, torque, 2 / length, _cross(torque, vector))
        d_rotation[row, 0], d_logit[row] = -2 * _dot(torque, vector) / length, fade * (1 - opacity[row])
        weights = _basis_along(ray)
        for i in range(3):
            d_position[row, i], d_rotation[row, i + 1] = moved[i], turned[i]
            d_log_scale[row, i] = d_u[i] * u[i] + d_v[i] * v[i]
            if footprints[row, 6 + i] > 0:
                d_color[row, i] = grad[row, 6 + i]
                for k in range(d_harmonics.shape[1]):
                    d_harmonics[row, k, i] = weights[k] * grad[row, 6 + i]
