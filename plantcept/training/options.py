"""What the user asks of `train`, and what a resumed run takes from its records instead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import Inputs, as_list
from plantcept.experiment.options import NO_OPTIONS, ScanOptions
from plantcept.models import runs
from plantcept.models.plan import SETTINGS, Pace
from plantcept.models.runs import Run
from plantcept.training.folder import default_folder, refuse_if_used
from plantcept.training.planning.planner import Choice


@dataclass(frozen=True)
class TrainOptions:
    folder: Path
    given: Mapping[str, Choice]  # values of the plan
    pace: Pace = field(default_factory=list)
    source: Sequence[str | Path] = ()
    data: Sequence[str] = ()  # where the named datasets lie
    scans: ScanOptions = NO_OPTIONS
    resume: bool = False
    overwrite: bool = False

    @classmethod
    def of(
        cls,
        source: Inputs | None,
        data: Inputs | None,
        scans: ScanOptions,
        given: Mapping[str, Choice],
        pace: Pace,
        out: str | Path | None,
        resume: bool | str | Path,
        overwrite: bool,
    ) -> TrainOptions:
        names, roots = as_list(source), as_list(data)
        if not names and scans.labels is not None:
            names, roots = roots, []  # `--data DIR --labels ...` can only mean a folder of the user's own
        if not isinstance(resume, bool):
            if not names and out is not None and not Path(resume, runs.RECORD).exists():
                names = [resume]  # as in `train --resume FOLDER --out RUN`
            elif out is not None and Path(out).resolve() != Path(resume).resolve():
                raise PlantceptError(f"a run goes on in its own folder, but --resume names {resume} and --out {out}")
            else:
                out = resume
        folder = default_folder(bool(resume)) if out is None else Path(out)
        resolved = [str(Path(root).resolve()) for root in roots]
        return cls(folder, given, pace, names, resolved, scans, bool(resume), overwrite)

    def earlier_run(self) -> Run | None:
        """The run to resume. Without one, the folder must be free."""
        if self.resume and (self.folder / runs.RECORD).exists():
            return Run.open(self.folder)
        if self.resume and not self.source:
            raise PlantceptError(f"{self.folder} holds no run to resume")
        if not self.overwrite:
            refuse_if_used(self.folder)
        return None

    def resuming(self, earlier: Run) -> TrainOptions:
        """These options with the earlier run's plan, and its data unless the user named the data again."""
        earlier.require_plugins()
        return replace(
            self,
            given=_resumed_settings(earlier, self.given),
            pace=earlier.plan.pace,
            source=self.source or earlier.data["source"],
            data=self.data or earlier.data["data"],
            scans=ScanOptions(**{name: value or earlier.data[name] for name, value in asdict(self.scans).items()}),
        )


def _resumed_settings(earlier: Run, given: Mapping[str, Choice]) -> dict[str, Choice]:
    """The earlier plan. Of all its values, only a time limit may change."""
    plan = earlier.plan
    settings = {name: (getattr(plan, name), plan.reasons.get(name, "")) for name in SETTINGS}
    for name, (value, reason) in given.items():
        if name == "minutes" and plan.steps is None:
            settings[name] = value, reason
        elif (list(value) if isinstance(value, tuple) else value) != settings[name][0]:
            raise PlantceptError(
                f"{earlier.folder} was begun with --{name.replace('_', '-')} {settings[name][0]}, and cannot go "
                f"on with {value}; leave the option out, or start a new run"
            )
    return settings
