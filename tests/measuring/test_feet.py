import pytest

from plantcept.measuring.trait_names import TraitNames, conversion


@pytest.mark.parametrize(
    ("heading", "wanted", "factor"),
    [
        ("height_ft", "mm", 304.8),
        ("Height in feet", "mm", 304.8),
        ("Height (inches)", "mm", 25.4),
        ("Height (metres)", "mm", 1000),
        ("Leaf area (sq ft)", "mm2", 92_903.04),
    ],
)
def test_a_reference_may_be_in_feet_or_inches(heading, wanted, factor):
    assert conversion(TraitNames().understand(heading).unit, wanted) == pytest.approx(factor)
