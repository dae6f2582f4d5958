"""Trains a model, from naming the data to a finished run folder."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from plantcept.console import log
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import Inputs, as_list
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import open_source
from plantcept.models import runs
from plantcept.models.plan import NO_WEIGHTS
from plantcept.models.runs import Run
from plantcept.ops.runtime.threads import share_threads
from plantcept.training import folder as folders
from plantcept.training.begin import begin
from plantcept.training.clock import Clock
from plantcept.training.fit import fit
from plantcept.training.following import teach
from plantcept.training.launching import follow_torchrun, is_follower, leading
from plantcept.training.planning.given import given_settings
from plantcept.training.resume import resumed_settings
from plantcept.training.setup import set_up
from plantcept.training.transfer import default_start, named_start


def train(
    source: Inputs | None = None,
    *,
    data: Inputs | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    leaflets: bool = False,
    weights: str | Path | Run | None = None,
    from_scratch: bool = False,
    out: str | Path | None = None,
    overwrite: bool = False,
    resume: bool | str | Path = False,
    plan: str | Path | None = None,
    device: str | None = None,
    devices: int | None = None,
    started: float | None = None,
    **settings: Any,
) -> Run:
    """Train on datasets or folders of labelled scans, or else on the one installed crop.

    It starts from `weights`, else from `anyplant` if the backbone is the same, unless `from_scratch` is set.
    `settings` override values of the plan, as in `minutes=5` or `model="spunet"`, and `plan` takes them from
    an earlier run or a JSON file. `resume` goes on with the run in `out`, or in the folder that it names.
    `devices` processes share each batch, with a GPU each if there are any. So do those that torchrun has started.
    `started` is the `time.monotonic()` from which the minutes count; by default, now.
    Files that cannot be read are left out, and named in a `ScansFailedError` once the run is finished.
    """
    if is_follower():
        return follow_torchrun(device)
    started = time.monotonic() if started is None else started
    source = as_list(source) or None
    if source is None and labels is not None:
        source, data = data, None  # `--data DIR --labels ...` can only mean a folder of the user's own
    share_threads()
    given, pace = given_settings(plan, settings | {"up": up, "weights": named_start(weights, from_scratch)})
    if not isinstance(resume, bool) and source is None and out is not None and not Path(resume, runs.RECORD).exists():
        source, resume = resume, True  # as in `train --resume FOLDER --out RUN`
    if not isinstance(resume, bool):
        if out is not None and Path(out).resolve() != Path(resume).resolve():
            raise PlantceptError(f"a run goes on in its own folder, but --resume names {resume} and --out {out}")
        out = resume
    folder = folders.default_folder(bool(resume)) if out is None else Path(out)
    roots = [str(Path(root).resolve()) for root in as_list(data)]
    arguments: dict[str, Any] = {"data": roots, "labels": labels, "unit": unit, "up": up, "sown": sown}
    arguments["leaflets"] = leaflets

    with folders.claimed(folder), leading(devices, device) as team:
        earlier = Run.open(folder) if resume and (folder / runs.RECORD).exists() else None
        if earlier and earlier.finished:
            log.info(f"{folder} has finished training already")
            team.finish(earlier)
            return earlier
        if earlier:
            earlier.require_plugins()
            given, pace = resumed_settings(earlier, given), earlier.plan.pace
            arguments = {name: value or earlier.data[name] for name, value in arguments.items()}
            source = source or earlier.data["source"]
        elif resume and source is None:
            raise PlantceptError(f"{folder} holds no run to resume")
        elif not overwrite:
            folders.refuse_if_used(folder)
        given["weights"] = given.get("weights") or default_start(given)
        # A checkpoint holds the weights; before the first, they are still the starting ones.
        has_begun = earlier is not None and (folder / runs.CHECKPOINT).exists()
        start = None if has_begun or given["weights"][0] == NO_WEIGHTS else Run.open(given["weights"][0])
        if start and start.folder.resolve() == folder.resolve():
            raise PlantceptError(f"{folder} holds the starting weights; choose another --out")
        if start:
            start.require_plugins()
            log.info(f"starting from the weights {given['weights'][0]}")

        opened = open_source(
            source, arguments["data"], ScanOptions(**{k: v for k, v in arguments.items() if k != "data"})
        )
        setup = set_up(folder, opened, given, start, team.device, earlier, team.size)
        run = setup.run
        run.plan = replace(run.plan, pace=pace)
        run.data = {"source": opened.names, **arguments}
        trainer, spent = begin(setup, earlier, team)
        teach(trainer, setup)
        fit(setup, trainer, opened, Clock(started, None if run.plan.steps else run.plan.minutes, spent))
        team.finish(run)
    setup.unreadable.raise_any(run)
    return run
