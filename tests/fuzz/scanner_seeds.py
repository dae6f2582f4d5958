"""Small intact SOG, PTX, PTS and ZIP files, written as their formats say."""

import io
import json
import zipfile

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

COUNT = 24
RNG = np.random.default_rng(0)
COORD, COLOR = RNG.normal(size=(COUNT, 3)), RNG.integers(0, 256, (COUNT, 3))
LOG_SCALE, ALPHA = RNG.uniform(-7, -2, (COUNT, 3)), RNG.uniform(0.05, 0.95, COUNT)
HIGHER = RNG.uniform(-1, 1, (COUNT, 3, 3))  # by channel, then coefficient
TURN = Rotation.random(COUNT, RNG)
WXYZ = np.roll(TURN.as_quat(), 1, axis=1)


def scanner_seeds(suffix):
    return {".sog": sog_seeds, ".ptx": ptx_seeds, ".pts": pts_seeds, ".zip": zip_seeds}.get(suffix, list)()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def webp(pixels, width=5):
    rgba = np.full((-(-len(pixels) // width) * width, 4), 255, np.uint8)
    rgba[: len(pixels), : pixels.shape[1]] = np.rint(pixels)
    Image.fromarray(rgba.reshape(-1, width, 4)).save(file := io.BytesIO(), "WEBP", lossless=True, exact=True)
    return file.getvalue()


def coded(values):
    """Codes, and their codebook of even steps."""
    return (values - values.min()) / np.ptp(values) * 255, np.linspace(values.min(), values.max(), 256).tolist()


def sog_rotations(version):
    if version == 3:
        return TURN.as_rotvec() / np.pi * 127 + 128
    rows = []
    for wxyz in WXYZ:
        largest = np.abs(wxyz).argmax()
        rows.append([*(np.delete(wxyz * np.sign(wxyz[largest]), largest) * 2**0.5 + 1) * 127.5, 252 + largest])
    return np.array(rows)


def sog_members(version=2, **changes):
    logarithm = np.sign(COORD) * np.log1p(np.abs(COORD))
    steps = np.rint((logarithm - logarithm.min(axis=0)) / np.ptp(logarithm, axis=0) * 65535)
    scales, scale_book = coded(LOG_SCALE)
    colors, color_book = coded((COLOR / 255 - 0.5) / 0.28209479)
    palette, higher_book = coded(HIGHER[::-1].transpose(0, 2, 1).reshape(-1, 3))
    bounds = {"mins": logarithm.min(axis=0).tolist(), "maxs": logarithm.max(axis=0).tolist()}
    meta = {
        "version": version,
        "count": COUNT,
        "means": {**bounds, "files": ["means_l.webp", "means_u.webp"]},
        "scales": {"files": ["scales.webp"], "codebook": scale_book},
        "quats": {"files": ["quats.webp"]},
        "sh0": {"files": ["sh0.webp"], "codebook": color_book},
        "shN": {"count": COUNT, "bands": 1, "files": ["centroids.webp", "labels.webp"], "codebook": higher_book},
    }
    return {
        "meta.json": json.dumps(meta | changes),
        "means_l.webp": webp(steps % 256),
        "means_u.webp": webp(steps // 256),
        "scales.webp": webp(scales),
        "quats.webp": webp(sog_rotations(version)),
        "sh0.webp": webp(np.c_[colors, 204 * ALPHA**0.5 if version == 3 else 255 * ALPHA]),
        "centroids.webp": webp(palette, 64 * 3),
        "labels.webp": webp(np.c_[np.arange(COUNT)[::-1], np.zeros((COUNT, 2))]),
    }


def sog_seeds():
    return [zipped(sog_members(version), zipfile.ZIP_STORED) for version in (2, 3)]


def lines(pattern, rows):
    return "".join(pattern % tuple(row) + "\n" for row in rows)


def ptx_station(coord, color=None, heading=0, place=(0, 0, 0), empty="0 0 0 0.5 0 0 0"):
    """A grid of two rows, in which an empty cell stands before each point."""
    turn = Rotation.from_euler("z", heading, degrees=True)
    axes, local = turn.apply(np.eye(3)), turn.inv().apply(coord - place)
    header = f"{len(coord)}\n2\n" + lines("%.8f %.8f %.8f", [place, *axes])
    header += lines("%.8f %.8f %.8f 0", axes) + lines("%.8f %.8f %.8f 1", [place])
    if color is None:
        return header + lines("0 0 0 0.5\n%.6f %.6f %.6f 0.25", local)
    return header + lines(empty + "\n%.6f %.6f %.6f 0.25 %d %d %d", np.c_[local, color])


def ptx_seeds():
    first = ptx_station(COORD, COLOR, 20, (-1, 0, 0.3))
    second = ptx_station(COORD, COLOR, 200, (600_000, 5_000_000, 40), empty="0 0 0 0.5")
    return [each.encode() for each in (first + second, ptx_station(COORD).replace("\n", "\r\n"), second * 3)]


def pts_station(coord, color):
    return f"{len(coord)}\n" + lines("%.6f %.6f %.6f -290 %d %d %d", np.c_[coord, color])


def pts_seeds():
    return [(pts_station(COORD, COLOR) + pts_station(COORD[:5], COLOR[:5]) * 2).encode()]


def zip_seeds():
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {COUNT}\n"
    header += "".join(f"property double {axis}\n" for axis in "xyz") + "end_header\n"
    mesh = "mtllib a.mtl\nusemtl leaf\n" + lines("v %g %g %g", COORD) + "vt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
    Image.new("RGB", (4, 4), "green").save(texture := io.BytesIO(), "PNG")
    material = {"a.mtl": "newmtl leaf\nmap_Kd t/a.png\n", "t/a.png": texture.getvalue()}
    return [
        zipped({"a/a.ply": header.encode() + COORD.tobytes(), "__MACOSX/a/._a.ply": "x", "readme.txt": "A plant"}),
        zipped({"a.obj": mesh, **material}, zipfile.ZIP_STORED),
        zipped({"a.csv": "x,y,z\n" + lines("%g,%g,%g", COORD) * 5}),
        zipped({"a.pts": pts_seeds()[0]}),
    ]
