"""Shows training as it goes: a progress bar, and curves for TensorBoard and the report."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from tensorboardX import SummaryWriter
from tqdm import tqdm

from plantcept.console import is_quiet
from plantcept.metrics import Scores
from plantcept.models.runs import write_json

_CURVE_STEPS = 10

Curves = dict[str, list[tuple[int, float]]]  # (step, value) by "chart/line"


class Monitor:
    """`scored_on` says which scans the scores are from, such as "validation"."""

    def __init__(self, curves: Path, first_step: int, scored_on: str) -> None:
        # Resuming drops the points that were drawn after the last checkpoint.
        self._writer = SummaryWriter(str(curves.absolute()), purge_step=first_step + 1, flush_secs=30)
        self._record = curves / "curves.json"
        earlier = json.loads(self._record.read_bytes()) if first_step and self._record.exists() else {}
        self.curves = {name: [(at, value) for at, value in own if at <= first_step] for name, own in earlier.items()}
        self._scored_on, self._score = scored_on, ""
        self._loss: float | None = None
        self._bar = tqdm(
            total=1000,
            bar_format="training {percentage:3.0f}%|{bar:20}| {desc}",
            mininterval=0.5 if sys.stderr.isatty() else 15,
            miniters=0,
            disable=is_quiet(),
        )

    def stepped(
        self, step: int, progress: float, seconds_left: float, rate: float, losses: Mapping[str, float]
    ) -> None:
        if losses:
            total = sum(losses.values())
            self._loss = total if self._loss is None else 0.95 * self._loss + 0.05 * total
            if step % _CURVE_STEPS == 1:
                self._draw("learning_rate", rate, step)
                for name, value in {"total": total, **losses}.items():
                    self._draw(f"loss/{name}", value, step)
        loss = "" if self._loss is None else f", loss {self._loss:.2f}"
        self._bar.set_description_str(f"{tqdm.format_interval(seconds_left)} left{loss}{self._score}", refresh=False)
        self._bar.update(round(1000 * progress) - self._bar.n)

    def validated(self, step: int, scores: Scores) -> None:
        headline = {name: value for name, value in (("mIoU", scores.miou), ("mCov", scores.mcov)) if value is not None}
        self._score = f", {self._scored_on} " + " ".join(
            f"{name} {100 * value:.1f}" for name, value in headline.items()
        )
        for name, value in (headline | {f"IoU/{name}": each.iou for name, each in scores.classes.items()}).items():
            if value is not None:
                self._draw(f"{self._scored_on}/{name}", value, step)

    def close(self) -> None:
        self._bar.close()
        self._writer.close()
        write_json(self._record, self.curves)

    def _draw(self, name: str, value: float, step: int) -> None:
        self._writer.add_scalar(name, value, step)
        self.curves.setdefault(name, []).append((step, value))
