"""The most memory that this process has held: on the GPU if it uses one, else in RAM, which only Linux tells."""

from __future__ import annotations

import ctypes
import gc
import re
from pathlib import Path

import torch

_PROCESS = Path("/proc/self")


class PeakMemory:
    """Counts from when it is made."""

    def __init__(self, device: torch.device) -> None:
        self.device, self._is_known = device, True
        gc.collect()
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
            return
        try:
            ctypes.CDLL("libc.so.6").malloc_trim(0)  # what was freed would still count
            (_PROCESS / "clear_refs").write_text("5")
        except OSError:
            self._is_known = False

    def megabytes(self) -> float | None:
        if self.device.type == "cuda":
            return torch.cuda.max_memory_allocated(self.device) / 1e6
        if not self._is_known:
            return None
        return int(re.findall(r"VmHWM:\s*(\d+) kB", (_PROCESS / "status").read_text())[0]) * 1024 / 1e6
