"""Keeps NumPy's small matrix products on one thread.

More gain nothing on three columns, and then spin for a while on the cores that the network needs next.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_one_blas_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Not for a function that runs a network, whose products may come from the same library."""
    libraries = cache(ThreadpoolController)  # finding them takes longer than a small scan

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with libraries().limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited
