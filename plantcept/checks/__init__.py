"""What every plugin must do, in one module for each kind.

`plantcept check` runs these checks, and so can a package's own tests:

    @pytest.mark.parametrize("case", cases("plantcept-mine"), ids=str)
    def test_it_conforms(case):
        case.run()
"""

from plantcept.checks.case import Case, CheckFailedError
from plantcept.checks.collecting import cases, cases_of

__all__ = ["Case", "CheckFailedError", "cases", "cases_of"]
