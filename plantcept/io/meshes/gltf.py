"""Reads a glTF or GLB file: every mesh and point cloud of its scene, where its nodes put it."""

from __future__ import annotations

import io
import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from trimesh.exchange.gltf import load_glb, load_gltf

from plantcept.errors import PlantceptError
from plantcept.io.damage import refusing_damage
from plantcept.io.limits import check_expansion
from plantcept.io.meshes.parts import MeshPart, joined_parts
from plantcept.io.meshes.polygons import Polygons
from plantcept.io.meshes.textures import companion, decoded, plain
from plantcept.io.table import Table

# The library would pass over these, and give zeros or wrong sizes.
_UNREADABLE = {
    "draco_mesh_compression": "Draco compression",
    "meshopt_compression": "meshopt compression",
    "mesh_quantization": "quantised coordinates",
    "mesh_gpu_instancing": "GPU instancing",
    "gaussian_splatting": "Gaussian splats",
}
_TRIANGLE_FAN = 6
_WHITE = (1, 1, 1, 1)
_JSON_START = 20  # in a GLB


class _Files:
    """Gives the library the files beside a scene, and nothing else."""

    def __init__(self, path: Path) -> None:
        self._path, self._contents = path, dict[Path, bytes]()

    def __getitem__(self, uri: str) -> bytes:
        if (path := companion(self._path, unquote(uri)) or companion(self._path, uri)) is None:
            raise PlantceptError(f"needs the file {uri[:80]!r}, which is not in its folder")
        if path not in self._contents:
            self._contents[path] = path.read_bytes()
        return self._contents[path]

    @property
    def size(self) -> int:
        return self._path.stat().st_size + sum(map(len, self._contents.values()))


def read_gltf(path: Path) -> Table:
    data, files = path.read_bytes(), _Files(path)
    is_binary = data.startswith(b"glTF")
    with refusing_damage("its scene"), warnings.catch_warnings(action="ignore"):
        data = data if is_binary else data.removeprefix(b"\xef\xbb\xbf")
        end = _JSON_START + int.from_bytes(data[12:16], "little")
        header = json.loads(data[_JSON_START:end] if is_binary else data)
        _check(header, files)
        scene = (load_glb if is_binary else load_gltf)(io.BytesIO(data), resolver=files)
        placed = _placed(scene)
        used = {name: scene["geometry"][name] for name, _ in placed}
        check_expansion(sum(_bytes_of(used[name]) for name, _ in placed), files.size)
        textures = _Textures(header)
        parts = {name: _part(geometry, textures) for name, geometry in used.items()}
        moved = [replace(parts[name], coord=parts[name].coord @ each[:3, :3].T + each[:3, 3]) for name, each in placed]
        return joined_parts(moved, textures.images, textures.unread, "m", "+y")


def _check(header: dict[str, Any], files: _Files) -> None:
    for extension in [*header.get("extensionsRequired", ()), *header.get("extensionsUsed", ())]:
        if what := _UNREADABLE.get(extension.partition("_")[2]):
            raise PlantceptError(f"uses {what}, which cannot be read from glTF; export it without, or as PLY or OBJ")
    for buffer in header.get("buffers", ()):
        if "base64," not in buffer.get("uri", "base64,"):
            files[buffer["uri"]]
    accessors = header.get("accessors", [])
    check_expansion(sum(abs(view["byteLength"]) for view in header.get("bufferViews", ())), files.size)
    check_expansion(sum(64 * abs(each["count"]) for each in accessors), files.size)
    for primitive in (each for mesh in header.get("meshes", ()) for each in mesh["primitives"]):
        indices = [primitive["indices"]] if "indices" in primitive else []
        own = [accessors[number] for number in (primitive["attributes"]["POSITION"], *indices)]
        if primitive.get("mode") == _TRIANGLE_FAN or any("sparse" in each or "bufferView" not in each for each in own):
            raise PlantceptError("stores a mesh compressed, sparse or as fans; export it as plain triangles")
        if own[0].get("normalized"):
            raise PlantceptError("has quantised coordinates; export it without compression")
    children = [child for node in header.get("nodes", ()) for child in node.get("children", ())]
    roots = [root for scene in header.get("scenes", ()) for root in scene.get("nodes", ())]
    if len(set(children)) < len(children) or not set(children).isdisjoint(roots):
        raise PlantceptError("is damaged: its nodes do not form a tree")


def _placed(scene: dict[str, Any]) -> list[tuple[str, np.ndarray]]:
    """The name and matrix of each use of a mesh, in the file's order of meshes. Lines are left out."""
    matrices, placed = {scene["base_frame"]: np.eye(4)}, []
    for edge in scene["graph"]:
        matrix = matrices[edge["frame_to"]] = matrices[edge["frame_from"]] @ edge["matrix"]
        if "geometry" in edge and "entities" not in scene["geometry"][edge["geometry"]]:
            placed.append((edge["geometry"], matrix))
    order = {name: position for position, name in enumerate(scene["geometry"])}
    placed.reverse()  # the library lists the last node first
    return sorted(placed, key=lambda each: order[each[0]])


def _bytes_of(geometry: dict[str, Any]) -> int:
    return 24 * (len(geometry["vertices"]) + len(geometry.get("faces", ())))


class _Textures:
    """The textures of the materials in use, each decoded once."""

    def __init__(self, header: dict[str, Any]) -> None:
        self.images: list[np.ndarray | None] = []
        self.unread: list[str] = []
        self._numbers: dict[int, int] = {}
        materials = [each.get("pbrMetallicRoughness", {}) for each in header.get("materials", ())]
        textured = [each for each in materials if "baseColorTexture" in each]
        named = [each["baseColorTexture"] for each in textured]
        # The library drops an image that it cannot open, and then only the tint tells that a material had one.
        self._tints = np.array([each.get("baseColorFactor", _WHITE) for each in textured]).reshape(-1, 4)
        # The library neither moves a texture nor reads a second set of coordinates.
        self._is_misplaced = any(
            each.get("texCoord") or each.get("extensions", {}).get("KHR_texture_transform") for each in named
        )

    def number(self, material: Any, with_plain: bool) -> int:
        """Its position in `images`, or -1."""
        image, color = material.baseColorTexture, material.baseColorFactor
        tint = _WHITE if color is None else color / 255
        if image is None and not (np.abs(self._tints - tint) < 1 / 255).all(axis=1).any():
            if color is None or not with_plain:
                return -1
            self.images.append(plain(tint))
            return len(self.images) - 1
        if id(image) not in self._numbers:
            self._numbers[id(image)] = len(self.images)
            self.images.append(None if self._is_misplaced else decoded(image))
            if self.images[-1] is None:
                self.unread = ["a texture"]
        return self._numbers[id(image)]


def _part(geometry: dict[str, Any], textures: _Textures) -> MeshPart:
    coord, visual = geometry["vertices"].astype(np.float64), geometry.get("visual")
    polygons = Polygons.of_triangles(np.asarray(geometry.get("faces", np.empty((0, 3), int)), np.int64))
    color = geometry.get("vertex_colors") if visual is None else visual.vertex_attributes.get("color")
    if color is not None:
        color = np.asarray(color)[:, :3] / (np.iinfo(color.dtype).max if color.dtype.kind in "iu" else 1)
    if visual is not None:
        material = np.full(len(polygons.sizes), textures.number(visual.material, with_plain=color is None))
        uv = None if visual.uv is None else np.asarray(visual.uv, np.float32).take(polygons.corners, 0, mode="clip")
        polygons = replace(polygons, uv=uv, material=material)
    return MeshPart(coord, polygons, color)
