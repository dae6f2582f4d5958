"""One check of one plugin. A check is a function of a `Subject`, and its docstring says what to change if it fails."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import SkipTest

from plantcept.errors import PluginError


class CheckFailedError(AssertionError):
    """A plugin does not do what its interface asks."""

    def __init__(self, finding: str, advice: str = "") -> None:
        super().__init__(f"{finding}\n{advice}".strip())
        self.finding, self.advice = finding, advice


@dataclass(frozen=True, eq=False)
class Subject:
    """A plugin under test. It is imported when a check first needs it."""

    kind: str
    name: str
    load: Callable[[], Any]
    data: Path | None = None  # where a dataset's files lie
    device: str = "cpu"

    @property
    def plugin(self) -> Any:
        try:
            return self.load()
        except PluginError as error:
            raise SkipTest("it does not load") from error


Check = Callable[[Subject], None]


@dataclass(frozen=True)
class Case:
    subject: Subject
    check: Check

    @property
    def name(self) -> str:
        return self.check.__name__

    def __str__(self) -> str:
        return f"{self.subject.kind}/{self.subject.name}/{self.name}"

    def run(self) -> None:
        """Raise `CheckFailedError`, or `unittest.SkipTest` if the check does not apply, which pytest understands."""
        advice = " ".join((self.check.__doc__ or "").split())
        try:
            if self.check is not loads and (reason := getattr(self.subject.plugin, "waived_checks", {}).get(self.name)):
                raise SkipTest(f"waived, since {reason}")
            self.check(self.subject)
        except SkipTest:
            raise
        except CheckFailedError as error:
            raise CheckFailedError(error.finding, advice) from None
        except (Exception, SystemExit) as error:  # a stranger's code may fail in any way
            raise CheckFailedError(self._described(error), advice) from error

    def _described(self, error: BaseException) -> str:
        """The error in one line, with the last place in the plugin's own package that ran."""
        plugin = self.subject.plugin
        package = (plugin if inspect.isclass(plugin) else type(plugin)).__module__.partition(".")[0]
        places = [
            f" ({frame.f_code.co_filename}, line {line})"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] == package
        ]
        return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}{''.join(places[-1:])}"


def expect(condition: object, finding: str) -> None:
    if not condition:
        raise CheckFailedError(finding)


def loads(subject: Subject) -> None:
    """The entry point in pyproject.toml must name a module that imports and, in it, a subclass of the interface (for
    a crop, weights or a family, an instance). Install the package again after changing pyproject.toml."""
    try:
        subject.load()
    except PluginError as error:
        raise CheckFailedError(str(error)) from error
