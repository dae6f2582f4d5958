"""What the user says about the scans of a command."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class ScanOptions:
    """The options `--labels`, `--unit`, `--up`, `--sown` and `--leaflets`."""

    labels: str | None = None
    unit: str | None = None
    up: str | None = None
    sown: str | None = None
    leaflets: bool = False


NO_OPTIONS = ScanOptions()
