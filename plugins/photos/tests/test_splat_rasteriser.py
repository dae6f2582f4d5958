import sys
from dataclasses import replace
from types import SimpleNamespace

import numba
import numpy as np
import pytest
import torch
from plantcept_photos.scene import Camera
from plantcept_photos.splatting.cuda import rasterise_with_gsplat
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.loss import photo_loss
from plantcept_photos.splatting.rasteriser import depth_and_opacity, rasterise
from plantcept_photos.splatting.tiles import Tiles
from scipy.spatial.transform import Rotation

from .splat_reference import looking_at_origin, plain_image, plain_render, random_gaussians


def some_tiles(camera, seed):
    whole = Tiles.whole(camera)
    return replace(whole, chosen=np.random.default_rng(seed).random(whole.chosen.shape) < 0.7)


def pixel_weights(tiles):
    return np.random.default_rng(0).normal(size=(tiles.camera.height, tiles.camera.width, 4)).astype(np.float32)


def drawn_with_gradients(draw, gaussians, tiles):
    gaussians, pull = Gaussians(*(values.clone().requires_grad_() for values in gaussians)), torch.zeros(gaussians.size)
    pixels = draw(gaussians, tiles, pull)
    (pixels * torch.tensor(tiles.cut(pixel_weights(tiles)))).sum().backward()
    return tiles.paste(pixels.detach().numpy()), [*(values.grad for values in gaussians), pull]


def assert_alike(found, expected):
    assert np.abs(found[0] - expected[0]).max() < 0.008  # an alpha may fall either side of the cut at 1/255
    assert np.abs(found[0] - expected[0]).mean() < 2e-4
    for name, gradient, wanted in zip([*Gaussians._fields, "pull"], found[1], expected[1], strict=True):
        assert (gradient - wanted).norm() <= 0.01 * wanted.norm(), name


@pytest.mark.parametrize(
    ("count", "degree", "position"),
    [(60, 2, (2, 1, 1)), (60, 0, (-1, 2, -1)), (60, 1, (0.5, 0.1, 0.1)), (400, 2, (0, -1.5, 0.5)), (1, 2, (5, 0, 0))],
    ids=["plain", "no harmonics", "camera among them", "crowded", "single"],
)
def test_images_and_gradients_are_those_of_plain_torch(count, degree, position):
    tiles, gaussians = some_tiles(looking_at_origin(position), count), random_gaussians(count, count + degree, degree)
    found = drawn_with_gradients(rasterise, gaussians, tiles)

    gaussians = Gaussians(*(values.requires_grad_() for values in gaussians))
    image, offsets = plain_image(gaussians, tiles.camera)
    (image * torch.tensor(tiles.paste(tiles.cut(pixel_weights(tiles))))).sum().backward()
    gradients = [*(values.grad for values in gaussians), offsets.grad.abs().sum(dim=(1, 2))]
    assert gradients[0].norm() > 0
    assert_alike(found, (tiles.paste(tiles.cut(image.detach().numpy())), gradients))


def test_a_tile_stops_early_behind_an_opaque_wall():
    tiles, gaussians = Tiles.whole(looking_at_origin((3, 0, 0))), random_gaussians(30, 0)
    gaussians.position[:5], gaussians.log_scale[:5], gaussians.logit[:5] = torch.tensor([2.0, 0, 0]), 1, 5
    gaussians.position[:5, 0] += 0.1 * torch.arange(5)
    image, gradients = drawn_with_gradients(rasterise, gaussians, tiles)
    assert image == pytest.approx(plain_image(gaussians, tiles.camera)[0].numpy(), abs=0.002)
    assert not gradients[0][5:].any()


def test_no_gaussians_and_no_tiles_draw_nothing():
    tiles = Tiles.whole(looking_at_origin((3, 0, 0)))
    assert (drawn_with_gradients(rasterise, random_gaussians(0, 0), tiles)[0] == (0, 0, 0, 1)).all()
    image, gradients = drawn_with_gradients(rasterise, random_gaussians(5, 0), replace(tiles, chosen=~tiles.chosen))
    assert not image.any()
    assert not any(gradient.any() for gradient in gradients)


@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two threads")
def test_threads_do_not_change_the_result():
    tiles, before, results = Tiles.whole(looking_at_origin((2, 1, 1))), torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            results.append(drawn_with_gradients(rasterise, random_gaussians(300, 0), tiles))
            assert numba.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert np.array_equal(results[0][0], results[1][0])
    assert_alike(*results)


def test_depth_follows_a_tilted_disc_and_does_not_mix_in_the_one_behind():
    camera = Camera(40, 40, np.array([400.0, 400.0]), np.array([20.0, 20.0]), np.eye(3), np.array([0, 0, 4.0]))
    tilt = Rotation.from_rotvec([0.5, -0.6, 0])
    discs = random_gaussians(2, 0)._replace(
        position=torch.tensor([[0.0, 0, 0], [0, 0, 1]]),
        log_scale=torch.tensor([[0.5, 0.4, 1e-4], [2, 2, 1e-4]]).log(),
        rotation=torch.tensor(np.array([np.roll(tilt.as_quat(), 1), (1, 0, 0, 0)]), dtype=torch.float32),
        logit=torch.tensor([1.5, 5]),
    )
    depth, opacity = depth_and_opacity(discs, Tiles.whole(camera))
    normal, (y, x) = tilt.apply([0, 0, 1]), (np.indices((40, 40)) - 19.5) / 400
    assert np.ptp(depth) > 0.4
    assert depth == pytest.approx(4 * normal[2] / (x * normal[0] + y * normal[1] + normal[2]), abs=0.03)
    assert opacity.min() > 0.98


def test_the_loss_is_l1_and_ssim():
    generator = torch.Generator().manual_seed(0)
    target = torch.rand(20, 3, 64, generator=generator) * torch.rand(20, 1, 1, generator=generator)
    image = (0.8 * target + 0.1 * torch.rand(20, 3, 64, generator=generator)).requires_grad_()
    a, b = image.mean(dim=2), target.mean(dim=2)
    covariance, variances = (image * target).mean(dim=2) - a * b, (image**2 + target**2).mean(dim=2) - a * a - b * b
    ssim = (2 * a * b + 1e-4) * (2 * covariance + 9e-4) / ((a * a + b * b + 1e-4) * (variances + 9e-4))
    expected, found = (
        20 * 64 * (0.8 * (image - target).abs().mean() + 0.2 * (1 - ssim.mean())),
        photo_loss(image, target),
    )
    assert found.item() == pytest.approx(expected.item(), rel=1e-4)
    gradients = [torch.autograd.grad(3 * loss, image)[0] for loss in (found, expected)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def mock_rasterization(
    means, quats, scales, opacities, colors, viewmats, Ks, width, height, near_plane, eps2d, sh_degree, **options
):
    """gsplat 1.5's arguments and results. Like it, this leaves `absgrad` on the centres before their own gradient."""
    assert options == {"packed": False, "absgrad": True, "rasterize_mode": "antialiased"}
    assert colors.shape[1:] == ((sh_degree + 1) ** 2, 3)
    assert viewmats.dtype == Ks.dtype == torch.float32
    (pose,), (lens,) = viewmats.double().numpy(), Ks.double().numpy()
    camera = Camera(width, height, lens.diagonal()[:2], lens[:2, 2], pose[:3, :3], pose[:3, 3])
    centres = torch.zeros(1, len(means), 2, requires_grad=True)
    color, opacity, offsets = plain_render(
        means, scales, quats, opacities, colors, camera, eps2d, near_plane, centres[0]
    )
    offsets.register_hook(lambda grad: setattr(centres, "absgrad", grad.abs().sum(dim=1)[None].float()))
    return color[None].float(), opacity[None].float(), {"means2d": centres}


def test_a_mock_of_gsplat_is_driven_to_the_same_result(monkeypatch):
    monkeypatch.setitem(sys.modules, "gsplat", SimpleNamespace(rasterization=mock_rasterization))
    tiles, gaussians = some_tiles(looking_at_origin((2, 1, 1)), 0), random_gaussians(40, 0)
    assert_alike(*(drawn_with_gradients(draw, gaussians, tiles) for draw in (rasterise_with_gsplat, rasterise)))
