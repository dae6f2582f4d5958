"""Kernels that find what each ray meets, and its colour."""

from __future__ import annotations

import math

import numpy as np
from numba import njit

Vector = tuple[float, float, float]

_NOISE_SIZE = 64
NOISE = np.random.default_rng(0).normal(0, 1.5, (_NOISE_SIZE,) * 3).astype(np.float32)  # about 1 once interpolated

_TABLE_RADIUS, _ROOM_RADIUS = 1.6, 9.0  # in radii of the subject
_TABLE, _ROOM = (0.5, 0.47, 0.44), (0.6, 0.6, 0.58)
_OCTAVES = 6
_AMBIENT, _DIRECT = 0.72, 0.4
_UNDERSIDE_PALENESS = 0.12


@njit(cache=True, fastmath=True, error_model="numpy")
def nearest_faces(rays: np.ndarray, planes: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The face that each ray (x, y, 1) meets first, or -1, and the inverse of its depth.

    A face's `planes` times a ray are the weights of its corners over the depth. It lies within its box of rays.
    """
    faces, nearness = np.full(rays.shape[:2], -1, np.int32), np.zeros(rays.shape[:2], np.float32)
    for face in range(len(planes)):
        for row in range(boxes[face, 1], boxes[face, 3]):
            for column in range(boxes[face, 0], boxes[face, 2]):
                a, b, c = _times(planes[face], (rays[row, column, 0], rays[row, column, 1], np.float32(1)))
                if min(a, b, c) >= 0 and a + b + c > nearness[row, column]:
                    faces[row, column], nearness[row, column] = face, a + b + c
    return faces, nearness


@njit(cache=True, fastmath=True, error_model="numpy")
def shade(
    rays: np.ndarray, faces: np.ndarray, planes: np.ndarray, surface: tuple, room: tuple, lamp: tuple, noise: np.ndarray
) -> np.ndarray:
    """An image with a pixel for each 2 x 2 rays. Each face in a pixel is shaded once."""
    image = np.zeros((len(rays) // 2, rays.shape[1] // 2, 3), np.float32)
    pixel = 2 * (rays[0, 1, 0] - rays[0, 0, 0])
    for row in range(0, len(rays), 2):
        for column in range(0, rays.shape[1], 2):
            x = (rays[row, column, 0] + rays[row + 1, column + 1, 0]) / 2
            y = (rays[row, column, 1] + rays[row + 1, column + 1, 1]) / 2
            last, color = -2, (0.0, 0.0, 0.0)
            for part in range(4):
                face = faces[row + part // 2, column + part % 2]
                if face != last and face < 0:
                    color = _room((x, y, 1.0), pixel, room, lamp, noise)
                elif face != last:
                    color = _face(_times(planes[face], (x, y, 1.0)), face, pixel, surface, lamp, noise)
                last = face
                for channel in range(3):
                    image[row // 2, column // 2, channel] += color[channel] / 4
    return image


@njit(inline="always")
def _face(weights: Vector, face: int, pixel: float, surface: tuple, lamp: tuple, noise: np.ndarray) -> Vector:
    corners, normals, colors, materials, eye = surface
    a, b, c = max(weights[0], 1e-12), max(weights[1], 1e-12), max(weights[2], 1e-12)
    weights = (a / (a + b + c), b / (a + b + c), c / (a + b + c))
    point, normal = _times(corners[face], weights), _unit(_times(normals[face], weights))
    red, green, blue = _times(colors[face], weights)
    view = (eye[0] - point[0], eye[1] - point[1], eye[2] - point[2])
    footprint = pixel * math.sqrt(_dot(view, view))
    view, towards = _unit(view), lamp[0]
    contrast, veins, sheen = materials[face, 0], materials[face, 1], materials[face, 2]
    side = 1.0 if _dot(normal, view) > 0 else -1.0
    pale = 0.0
    if veins:
        net = _noise(point[0] / 7 + 20, point[1] / 7, point[2] / 7, noise)
        pale = veins * max(1 - abs(net) * 4, 0) * min(0.5 / footprint, 1) + _UNDERSIDE_PALENESS * (side < 0)
    lit, facing = _lit(point, lamp), side * _dot(normal, towards)
    light = _AMBIENT + 0.1 * side * normal[2] + _DIRECT * lit * max(facing, -0.4 * facing * (veins > 0))
    light *= 1 + contrast * _mottle(point, 24.0, footprint, noise)
    halfway = _unit((view[0] + towards[0], view[1] + towards[1], view[2] + towards[2]))
    white = light * pale + sheen * lit * _dot(halfway, normal) ** 16
    light *= 1 - pale
    return red * light + white, green * light + white, blue * light + white


@njit(inline="always")
def _room(ray: Vector, pixel: float, room: tuple, lamp: tuple, noise: np.ndarray) -> Vector:
    """A round table, and a dome for everything else."""
    to_room, eye, floor, radius, to_subject = room
    ray = _unit(_times(to_room, ray))
    reach = (floor - eye[2]) / min(ray[2], -1e-9)
    point = (eye[0] + reach * ray[0], eye[1] + reach * ray[1], floor)
    if point[0] ** 2 + point[1] ** 2 < (_TABLE_RADIUS * radius) ** 2:
        color, grain = _TABLE, 0.06 * _mottle(point, 48.0, pixel * reach / math.sqrt(-ray[2]), noise)
        light = (1 + grain) * (_AMBIENT + _DIRECT * _lit(_times(to_subject, point), lamp))
    else:
        ahead = -_dot(ray, eye)
        reach = ahead + math.sqrt(ahead**2 + (_ROOM_RADIUS * radius) ** 2 - _dot(eye, eye))
        point = (eye[0] + reach * ray[0], eye[1] + reach * ray[1], eye[2] + reach * ray[2])
        color, light = _ROOM, 1 + 0.04 * _mottle(point, 2 * radius, 5 * pixel * reach, noise)  # out of focus
    return color[0] * light, color[1] * light, color[2] * light


@njit(inline="always")
def _lit(point: Vector, lamp: tuple) -> float:
    """How much of the lamp reaches a point. A shadow that is filtered from the mean and variance of depth is soft."""
    _, projection, moments = lamp
    x, y, z = _times(projection, point)
    z += projection[2, 3]
    x, y = (x + projection[0, 3]) / z, (y + projection[1, 3]) / z
    if not (0 <= x < len(moments) - 1 and 0 <= y < len(moments) - 1):
        return 1.0
    column, row = int(x), int(y)
    mean = square = 0.0
    for corner in range(4):
        weight = abs(1 - corner % 2 - (x - column)) * abs(1 - corner // 2 - (y - row))
        mean += weight * moments[row + corner // 2, column + corner % 2, 0]
        square += weight * moments[row + corner // 2, column + corner % 2, 1]
    variance = max(square - mean**2, (0.002 * z) ** 2)
    return variance / (variance + max(z - mean, 0) ** 2)


@njit(cache=True, fastmath=True, error_model="numpy")
def _mottle(point: Vector, wavelength: float, footprint: float, noise: np.ndarray) -> float:
    """Octaves of noise from this wavelength down. Those that are finer than a pixel fade."""
    x, y, z = point[0] / wavelength, point[1] / wavelength, point[2] / wavelength
    total = 0.0
    for _ in range(_OCTAVES):
        if wavelength < footprint:
            break
        x, y, z = 0.8 * y + 0.6 * z + 7.3, 0.36 * y - 0.8 * x - 0.48 * z, 0.64 * z - 0.6 * x - 0.48 * y
        total += min(wavelength / footprint - 1, 1) * _noise(x, y, z, noise)
        x, y, z, wavelength = 2 * x, 2 * y, 2 * z, wavelength / 2
    return total


@njit(cache=True, fastmath=True)
def _noise(x: float, y: float, z: float, noise: np.ndarray) -> float:
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    x, y, z, last = x - i, y - j, z - k, _NOISE_SIZE - 1
    total = 0.0
    for corner in range(4):
        line = (i + corner // 2) & last, (j + corner % 2) & last
        along = noise[line[0], line[1], k & last] * (1 - z) + noise[line[0], line[1], (k + 1) & last] * z
        total += (x if corner // 2 else 1 - x) * (y if corner % 2 else 1 - y) * along
    return total


@njit(cache=True, fastmath=True)
def _times(matrix: np.ndarray, vector: Vector) -> Vector:
    x, y, z = vector
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z,
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z,
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z,
    )


@njit(cache=True, fastmath=True)
def _dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@njit(cache=True, fastmath=True, error_model="numpy")
def _unit(vector: Vector) -> Vector:
    scale = 1 / math.sqrt(_dot(vector, vector) + 1e-20)
    return vector[0] * scale, vector[1] * scale, vector[2] * scale
