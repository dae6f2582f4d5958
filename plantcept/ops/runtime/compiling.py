"""Says so when numba compiles a kernel of ours, since a first command would otherwise seem to hang."""

from __future__ import annotations

import sys

from numba.core import event

from plantcept.console import is_quiet


class Notice(event.Listener):
    """numba tells its listeners only of what is not in its cache."""

    is_given = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.is_given and compiling.data["dispatcher"].py_func.__module__.startswith("plantcept"):
            self.is_given = True
            if not is_quiet():  # not through the log, which a command holds back until its scan is done
                from tqdm import tqdm  # which keeps the line clear of a progress bar

                tqdm.write("compiling for this processor; that happens once, and can take a minute", file=sys.stderr)

    def on_end(self, compiling: event.Event) -> None:
        pass
