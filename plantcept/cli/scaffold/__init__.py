"""Writes a working plugin package for a contributor to start from.

`templates/KIND.jinja` has one kind's example, test and usage. The other templates are the same for every kind.
"""

from plantcept.cli.scaffold.package import SINGULAR, new_package

__all__ = ["SINGULAR", "new_package"]
