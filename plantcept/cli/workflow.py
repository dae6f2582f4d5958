"""Commands that call the function of their name, as `plantcept segment` calls `plantcept.segment`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import Any

import plantcept
from plantcept.errors import ScansFailedError
from plantcept.interfaces import Command


class Workflow(Command):
    def run(self, arguments: Namespace) -> None:
        call_workflow(**vars(arguments))


class PrintingWorkflow(Command):
    def run(self, arguments: Namespace) -> None:
        """Print the result, even if some scans failed. With --json, nothing else reaches standard output."""
        options, result = dict(vars(arguments)), None
        as_json = options.pop("json")
        try:
            with redirect_stdout(sys.stderr if as_json else sys.stdout):
                result = call_workflow(**options)
        except ScansFailedError as error:
            result = error.result
            raise
        finally:
            if result is not None:
                print(json.dumps(result.to_dict(), indent=1) if as_json else result)


def call_workflow(command: str, **options: Any) -> Any:
    return getattr(plantcept, command.replace("-", "_"))(**options)
