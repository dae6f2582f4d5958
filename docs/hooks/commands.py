"""An mkdocs hook that fills the page of commands from their parsers."""

from __future__ import annotations

import inspect
import re
from argparse import SUPPRESS, Action, ArgumentParser, HelpFormatter
from functools import partial

from plantcept import registry

MARK = "<!-- commands -->"
_FORMATTER = partial(HelpFormatter, width=100)  # not the width of the terminal that builds the site


def on_page_markdown(markdown: str, **_: object) -> str:
    if MARK not in markdown:
        return markdown
    return markdown.partition(MARK)[0] + "\n\n".join(map(_section, registry.names("commands")))


def _section(name: str) -> str:
    command = registry.load("commands", name)()
    parser = ArgumentParser(prog=f"plantcept {name}", add_help=False, formatter_class=_FORMATTER)
    command.add_arguments(parser)
    usage = parser.format_usage().removeprefix("usage: ").replace("\n" + " " * len("usage: "), "\n")
    parts = [f"## {name}", _as_text(inspect.getdoc(command) or ""), f"```text\n{usage}```"]
    for group in parser._action_groups:  # argparse has no public way to list its options
        if rows := [_row(action, parser) for action in group._group_actions if action.help != SUPPRESS]:
            if group.description:
                parts.append(f"**{str(group.title).capitalize()}.** {_as_text(group.description)}")
            heading = "Option" if group._group_actions[0].option_strings else "Argument"
            parts.append("\n".join([f"| {heading} | Meaning |", "|---|---|", *rows]))
    return "\n\n".join(parts)


def _row(action: Action, parser: ArgumentParser) -> str:
    formatter = parser._get_formatter()
    meaning = formatter._expand_help(action) if action.help else ""
    return f"| `{formatter._format_action_invocation(action)}` | {_as_text(meaning)} |"


def _as_text(help_text: str) -> str:
    """Keeps `<scan>` from being taken for HTML, and a bar from ending a table's cell."""
    return re.sub(r"<(\w+)>", r"&lt;\1&gt;", help_text).replace("|", r"\|")
