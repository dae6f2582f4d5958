"""A last bundle adjustment, which discounts false matches and describes lenses more fully."""

from __future__ import annotations

from collections import Counter

import numpy as np

from plantcept_photos.colmap import pycolmap
from plantcept_photos.sources import FEWEST_PHOTOS

_OFF_CENTRE = 0.015  # of the longer side; a principal point that strays farther was not pinned down by the photos
_TYPICAL_ERROR = 0.7  # pixels


def refined(model: pycolmap.Reconstruction) -> pycolmap.Reconstruction:
    """A lens that took enough photos gets a second radial term and its own principal point.

    Matches span only a part of the way round, so without these the two sides of a thin stem miss each other.
    """
    adjusted = _adjusted(model, free_centre=True)
    if all(map(_is_centred, adjusted.cameras.values())):
        return adjusted
    return _adjusted(model, free_centre=False)


def _is_centred(camera: pycolmap.Camera) -> bool:
    size = np.array([camera.width, camera.height])
    return bool(np.abs(camera.params[1:3] - size / 2).max() < _OFF_CENTRE * size.max())


def _adjusted(model: pycolmap.Reconstruction, free_centre: bool) -> pycolmap.Reconstruction:
    model, config = pycolmap.Reconstruction(model), pycolmap.BundleAdjustmentConfig()
    for number in model.reg_image_ids():
        config.add_image(number)
    config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
    for number, photos in Counter(model.image(each).camera_id for each in model.reg_image_ids()).items():
        if photos < FEWEST_PHOTOS:
            config.set_constant_cam_intrinsics(number)
        else:
            camera = model.camera(number)
            camera.model, camera.params = pycolmap.CameraModelId.RADIAL, [*camera.params, 0.0]
    options = pycolmap.BundleAdjustmentOptions(refine_principal_point=free_centre, print_summary=False)
    options.ceres.loss_function_type = pycolmap.LossFunctionType.CAUCHY
    options.ceres.loss_function_scale = _TYPICAL_ERROR
    options.ceres.solver_options.max_num_iterations = 25
    pycolmap.create_default_bundle_adjuster(options, config, model).solve()
    model.update_point_3d_errors()
    return model
