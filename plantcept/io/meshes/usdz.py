"""Reads a USDZ file: every visible mesh of its stage, where its transforms put it."""

from __future__ import annotations

import math
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.errors import PlantceptError
from plantcept.io.damage import refusing_damage
from plantcept.io.limits import check_expansion
from plantcept.io.meshes.parts import MeshPart, joined_parts
from plantcept.io.meshes.polygons import Polygons
from plantcept.io.meshes.textures import decoded, plain
from plantcept.io.table import Table

try:
    from pxr import Ar, Usd, UsdGeom, UsdShade
except ImportError as error:
    raise PlantceptError(f'USDZ needs an extra: pip install "plantcept[usdz]" ({error})') from None


def read_usdz(path: Path) -> Table:
    size = path.stat().st_size
    with refusing_damage("its scene"), warnings.catch_warnings(action="ignore"), zipfile.ZipFile(path) as archive:
        check_expansion(sum(each.file_size for each in archive.infolist()), size)
        if damaged := archive.testzip():  # the library trusts the bytes that it is given
            raise PlantceptError(f"is damaged: {damaged[:80]!r} does not match its checksum")
        stage, materials = Usd.Stage.Open(str(path.absolute())), _Materials(archive)
        if stage.GetCompositionErrors():
            raise PlantceptError("refers to parts that it does not hold; export it again as one file")
        time, parts, taken = Usd.TimeCode.EarliestTime(), [], 0
        for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
            if prim.IsA(UsdGeom.PointInstancer):
                raise PlantceptError("uses a point instancer, which cannot be read; export it as plain meshes")
            if (mesh := UsdGeom.Mesh(prim)) and _is_shown(mesh, time):
                parts.append(_part(mesh, time, materials))
                check_expansion(taken := taken + parts[-1].coord.nbytes + parts[-1].polygons.corners.nbytes, size)
        unit = None
        if UsdGeom.StageHasAuthoredMetersPerUnit(stage):
            metres = UsdGeom.GetStageMetersPerUnit(stage)
            if not 0 < metres < math.inf:
                raise PlantceptError(f"is damaged: its unit is {metres} metres")
            units = MILLIMETRES_PER_UNIT.items()
            unit = next((name for name, each in units if math.isclose(each, 1000 * metres, rel_tol=1e-6)), None)
            if unit is None:
                unit, parts = "m", [replace(part, coord=part.coord * metres) for part in parts]
        up = f"+{UsdGeom.GetStageUpAxis(stage).lower()}"
        return joined_parts(parts, materials.images, materials.unread, unit, up)


def _is_shown(mesh: Any, time: Any) -> bool:
    is_visible = mesh.ComputeVisibility(time) != "invisible" and mesh.ComputePurpose() in ("default", "render")
    return is_visible and bool(mesh.GetPointsAttr().Get(time))


class _Materials:
    """The textures of the materials in use, each decoded once."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.images: list[np.ndarray | None] = []
        self.unread: list[str] = []
        self._archive, self._numbers = archive, dict[str, int]()

    def number(self, prim: Any, with_plain: bool) -> int:
        """The position in `images` of the texture that is bound to a mesh or a subset, or -1."""
        material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
        shader = material and material.ComputeSurfaceSource()[0]
        color = shader and shader.GetInput("diffuseColor")
        if not (sources := color and color.GetValueProducingAttributes()):
            return -1
        if not (file := UsdShade.Shader(sources[0].GetPrim()).GetInput("file")):
            if not with_plain or (value := sources[0].Get()) is None:
                return -1
            self.images.append(plain(list(value)))
            return len(self.images) - 1
        if not (assets := file.GetValueProducingAttributes()):
            return -1
        asset = assets[0].Get()
        if asset.path not in self._numbers:
            self._numbers[asset.path] = len(self.images)
            name = Ar.SplitPackageRelativePathInner(asset.resolvedPath)[1]
            self.images.append(decoded(self._archive.open(name)) if name in self._archive.namelist() else None)
            if self.images[-1] is None:
                self.unread.append(asset.path)
        return self._numbers[asset.path]


def _part(mesh: Any, time: Any, materials: _Materials) -> MeshPart:
    matrix = np.array(mesh.ComputeLocalToWorldTransform(time))
    coord = np.array(mesh.GetPointsAttr().Get(time), np.float64) @ matrix[:3, :3] + matrix[3, :3]
    sizes = np.array(mesh.GetFaceVertexCountsAttr().Get(time) or [], np.int64)
    corners = np.array(mesh.GetFaceVertexIndicesAttr().Get(time) or [], np.int64)
    if sizes.sum() != len(corners) or (sizes < 0).any():
        raise PlantceptError(f"is damaged: the faces of {mesh.GetPrim().GetName()[:80]!r} do not match their corners")
    uv = None
    for primvar in UsdGeom.PrimvarsAPI(mesh).GetPrimvarsWithValues():
        is_uv = primvar.GetTypeName() in ("texCoord2f[]", "float2[]")
        if is_uv and (uv is None or primvar.GetPrimvarName() == "st"):
            values = np.array(primvar.ComputeFlattened(time) or [], np.float32)
            if primvar.GetInterpolation() == "faceVarying":
                uv = values if len(values) == len(corners) else None
            elif len(values) == len(coord):
                uv = values.take(corners, axis=0, mode="clip")
    shown = mesh.GetDisplayColorPrimvar()
    color = np.array(shown.ComputeFlattened(time) or [], np.float32)
    is_coloured = shown.GetInterpolation() in ("vertex", "varying") and len(color) == len(coord)
    material = np.full(len(sizes), materials.number(mesh.GetPrim(), not is_coloured))
    for subset in UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets():
        faces = np.array(subset.GetIndicesAttr().Get(time) or [], int)
        material[faces] = materials.number(subset.GetPrim(), not is_coloured)
    return MeshPart(coord, Polygons(sizes, corners, uv, material), color if is_coloured else None)
