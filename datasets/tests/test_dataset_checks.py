from unittest import SkipTest

import pytest

from plantcept import registry
from plantcept.checks import cases_of


def test_a_reader_passes_the_public_checks_on_its_files(each_miniature):
    class Labelled(registry.load("datasets", each_miniature.name)):
        def __init__(self, root):
            super().__init__(root, *[each_miniature.labels] * self.takes_labels)

    try:
        for case in cases_of(Labelled, data=each_miniature.root):
            case.run()
    except SkipTest as reason:
        pytest.fail(f"{case} was skipped: {reason}")
