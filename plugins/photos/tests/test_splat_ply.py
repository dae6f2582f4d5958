from dataclasses import replace

import numpy as np
import pytest
import torch
from plantcept_photos.scene import Similarity
from plantcept_photos.splatting import checkpoint, write_splats
from scipy.spatial.transform import Rotation

import plantcept
from plantcept.splats import is_splats

from .splat_reference import looking_at_origin, plain_image, plain_render, random_gaussians

NAMES = [
    *("x", "y", "z", "nx", "ny", "nz"),
    *(f"f_dc_{index}" for index in range(3)),
    *(f"f_rest_{index}" for index in range(45)),
    *("opacity", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"),
]


@pytest.mark.parametrize("degree", [0, 2])
def test_moved_splats_look_the_same_from_a_camera_moved_with_them(tmp_path, degree):
    subject, camera = random_gaussians(40, 0, degree), looking_at_origin((2, 1, 1))
    checkpoint.save(tmp_path, "", checkpoint.Splats(subject, random_gaussians(5, 1), torch.zeros(1, 3), 1))
    turn, scale, shift = Rotation.from_rotvec([0.4, -1.9, 0.7]).as_matrix(), 150, np.array([20, -300, 45])
    like = plantcept.Cloud(np.empty((0, 3)), unit="mm", up="+z")
    write_splats(tmp_path, tmp_path / "splats.ply", Similarity(turn, scale, shift), like)

    header, body = (tmp_path / "splats.ply").read_bytes().split(b"end_header\n")
    assert [line for line in header.decode().splitlines() if line.startswith("property")] == [
        f"property float {name}" for name in NAMES
    ]
    rows = torch.tensor(np.frombuffer(body, "<f4").reshape(40, len(NAMES)))
    position, _, constant, rest, logit, log_scale, quaternion = rows.split([3, 3, 3, 45, 1, 3, 4], dim=1)
    coefficients = torch.cat([constant[:, None], rest.view(-1, 3, 15).mT], dim=1)
    assert not coefficients[:, 9:].any()
    rotation = camera.rotation @ turn.T
    moved = replace(camera, rotation=rotation, translation=scale * camera.translation - rotation @ shift)
    image = plain_render(position, log_scale.exp(), quaternion, logit[:, 0].sigmoid(), coefficients[:, :9], moved)[0]
    assert image.numpy() == pytest.approx(plain_image(subject, camera)[0][..., :3].numpy(), abs=1e-3)

    cloud = plantcept.read(tmp_path / "splats.ply")
    assert is_splats(cloud)
    assert (cloud.unit, cloud.up) == ("mm", "+z")
    assert cloud.color == pytest.approx(subject.color.clamp(0, 1).numpy(), abs=1e-5)
