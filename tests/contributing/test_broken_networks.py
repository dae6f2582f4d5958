"""Backbones, heads and losses with one fault each, which the check that is meant for it must find."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.checks import backbones, cases_of, heads, losses
from plantcept.checks.collecting import checks_of
from plantcept.interfaces import Backbone, Features, Loss
from plantcept.models.affinity import AffinityHead


class Plain(nn.Module, Backbone):
    out_channels = 16

    def __init__(self, in_channels):
        super().__init__()
        self.layer = nn.Linear(in_channels, 16)

    def forward(self, point):
        return self.spoilt(self.layer(point.feat), point)

    def spoilt(self, feat, point):
        return feat


def backbone(spoil=None, **more):
    """`more` are attributes, each made anew for every network."""

    class Spoilt(Plain):
        def __init__(self, in_channels):
            super().__init__(in_channels)
            for name, make in more.items():
                setattr(self, name, make())

        def spoilt(self, feat, point):
            return spoil(self, feat, point) if spoil else feat

    return Spoilt


def head(forward=None, loss=None, **attributes):
    class Spoilt(AffinityHead):
        def forward(self, features, point):
            given = super().forward(features, point)
            return given | {"affinity": forward(given["affinity"])} if forward else given

        def loss(self, features, point):
            return loss(super().loss, features, point) if loss else super().loss(features, point)

    return type("Spoilt", (Spoilt,), attributes)


def loss(function):
    return type("Spoilt", (Loss,), {"__call__": staticmethod(function)})


def far_levels(self, feat, point):
    return Features(feat, [Point.of(point.coord / 10, point.batch, feat=feat)])


BROKEN = {
    backbones: [
        ("declares_what_it_needs", backbone(out_channels=lambda: None), "out_channels"),
        ("declares_what_it_needs", backbone(loss=lambda: "dice+dise"), "no loss 'dise'"),
        ("gives_one_row_per_point", backbone(lambda _, feat, p: feat[::2]), r"\(418, 16\), not \(835, 16\)"),
        ("gradients_reach_every_parameter", backbone(spare=lambda: nn.Linear(2, 2)), "reaches spare.weight"),
        ("trains_on_tiny_and_uneven_clouds", backbone(lambda _, feat, p: feat - feat.topk(16, 0)[0][-1]), "line"),
        ("ignores_its_batch_mates", backbone(lambda _, feat, p: feat - feat.mean(0)), "in a batch and alone"),
        ("reads_no_labels", backbone(lambda _, feat, p: feat + p.get("segment", 0 * p.batch)[:, None]), "labels"),
        ("reads_no_labels", backbone(lambda _, feat, p: feat + p.segment[:, None]), "only if it is given the labels"),
        ("leaves_its_input_alone", backbone(lambda _, feat, p: feat + p.coord.div_(2)[:, :1]), "changed coord"),
        ("repeats_itself", backbone(lambda _, feat, p: F.dropout(feat)), "two calls"),
        ("survives_saving_and_loading", backbone(lambda s, feat, p: feat + s.b, b=lambda: torch.randn(16)), "saving"),
        ("gives_the_levels_it_declares", backbone(far_levels), r"level_channels is \[\]"),
        ("gives_the_levels_it_declares", backbone(far_levels, level_channels=lambda: [16]), "spacings from"),
        ("holds_no_table_of_all_pairs", backbone(lambda _, feat, p: feat @ feat.T @ feat), r"\(4000, 4000\)"),
        ("fits_one_plant", backbone(learning_rate=lambda: 1e-6), "after 150 steps"),
    ],
    heads: [
        ("declares_what_it_provides", head(provides=("link",)), "but provides is"),
        ("declares_what_it_provides", head(postprocessor="afinity"), "not among the installed"),
        ("gradients_reach_every_parameter", head(loss=lambda own, f, p: own(Features(f.feat.detach()), p)), "backbone"),
        ("trains_on_any_labels", head(loss=lambda own, f, p: f.feat[p.instance >= 0].mean()), "is nan"),
        ("ignores_its_batch_mates", head(lambda affinity: affinity / affinity.sum()), "in a batch and alone"),
        ("repeats_itself_after_loading", head(F.dropout), "'affinity' before saving"),
        ("learns_the_leaves_of_one_plant", head(torch.zeros_like, lambda own, f, p: f.feat.mean()), "cover"),
    ],
    losses: [
        ("gives_one_number_with_a_gradient", loss(lambda x, y: F.cross_entropy(x, y, reduction="none")), "one number"),
        ("gives_one_number_with_a_gradient", loss(lambda x, y: (x.argmax(1) != y).float().mean()), "no gradient"),
        ("stays_finite", loss(lambda x, y: F.nll_loss(x.softmax(1).log(), y)), "not finite"),
        ("leaves_its_input_alone", loss(lambda x, y: F.cross_entropy(x.div_(2), y)), "changed"),
        ("is_least_for_the_right_classes", loss(lambda x, y: -F.cross_entropy(x, y)), "0% of the classes"),
    ],
}


@pytest.mark.parametrize(("name", "plugin", "finding"), [each for rows in BROKEN.values() for each in rows])
def test_a_fault_is_found_and_the_fix_is_told(name, plugin, finding, expect_failure, monkeypatch):
    monkeypatch.setattr(heads, "_STEPS", 40)  # it would never learn, and each step takes time
    expect_failure(name, plugin, finding)


@pytest.mark.parametrize("kind", BROKEN)
def test_every_check_has_a_broken_plugin(kind):
    checks = checks_of(kind.__name__.rpartition(".")[2])
    assert {name for name, _, _ in BROKEN[kind]} == {check.__name__ for check in checks}


@pytest.mark.parametrize(
    "plugin",
    [
        Plain,
        backbone(lambda _, feat, p: feat.view(-1, 256, 16).flatten(0, 1), fixed_points=lambda: 256),
        backbone(lambda _, feat, p: feat - feat.topk(16, 0)[0][-1] * 0, min_points=lambda: 16),
    ],
    ids=["plain", "fixed size", "least size"],
)
def test_a_sound_backbone_passes(plugin, failures):
    assert failures(cases_of(plugin)) == {}


def test_a_wide_layer_is_no_table_of_all_pairs(failures):
    wide = backbone(lambda self, feat, p: self.wide(feat)[:, :16], wide=lambda: nn.Linear(16, 1024))
    (case,) = [case for case in cases_of(wide) if case.name == "holds_no_table_of_all_pairs"]
    assert failures([case]) == {}
