"""What an exported config says of its data. Pointcept keeps it in the config that it saves beside a checkpoint."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

from plantcept.pointcept.config_reader import entry

KEY = "plantcept"


@dataclass(frozen=True)
class Origin:
    """The defaults are what is assumed of any other config."""

    unit: str | None = None
    upright: bool = True
    class_ids: Sequence[int] = ()
    simulated: bool = False
    trained_plants: Sequence[str] = ()
    trained_scans: Sequence[str] = ()

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Origin:
        origin = cls(**entry(config, KEY)) if KEY in config else cls()
        return replace(origin, trained_plants=[unquote(name) for name in origin.trained_plants])

    def to_config(self) -> dict[str, Any]:
        return asdict(self) | {"trained_plants": [quoted(name) for name in self.trained_plants]}


def quoted(name: str) -> str:
    """Percent-quote a name, since Pointcept saves strings in its config unescaped, and later runs that file."""
    return quote(name, safe=" /+")
