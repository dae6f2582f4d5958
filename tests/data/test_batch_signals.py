import numpy as np
import torch

from plantcept import Cloud
from plantcept.data.batch import collate
from plantcept.data.view import View


def view(**fields):
    return View.of(Cloud(np.eye(3), **fields), 2)


def test_colour_and_normals_come_only_with_plans_that_take_them():
    views = [view(color=np.eye(3), normal=np.eye(3))]
    for inputs in (["xyz"], ["xyz", "color"], ["normal"]):
        assert collate(views, inputs, 1).keys() & {"color", "normal"} == set(inputs) - {"xyz"}


def test_normals_have_unit_length_and_what_a_scan_lacks_is_zero():
    normal, color = np.array([[0, -30, 40], [0, 0, 0], [np.nan] * 3]), np.array([[0.5, 1, 0], [np.nan] * 3, [1, 1, 1]])
    point = collate([view(color=color, normal=normal), view()], ["color", "normal"], 1)
    torch.testing.assert_close(point.normal, torch.tensor([[0, -0.6, 0.8]] + [[0, 0, 0]] * 5))
    torch.testing.assert_close(point.color, torch.tensor([[0.5, 1, 0], [0, 0, 0], [1, 1, 1]] + [[0, 0, 0]] * 3))
