"""Trains a model, from naming the data to a finished run folder."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from plantcept.console import log
from plantcept.experiment.inputs import Inputs
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import open_source
from plantcept.models.runs import Run
from plantcept.ops.runtime.threads import share_threads
from plantcept.training.fit import create_trainer, fit
from plantcept.training.folder import claimed
from plantcept.training.launcher import end_workers, is_torchrun_worker, main_process, start_workers, work_for_torchrun
from plantcept.training.options import TrainOptions
from plantcept.training.planning.given import given_settings
from plantcept.training.setup import set_up
from plantcept.training.transfer import named_start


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
    if is_torchrun_worker():
        return work_for_torchrun(device)
    started = time.monotonic() if started is None else started
    share_threads()
    given, pace = given_settings(plan, settings | {"up": up, "weights": named_start(weights, from_scratch)})
    scans = ScanOptions(labels, unit, up, sown, leaflets)
    options = TrainOptions.of(source, data, scans, given, pace, out, resume, overwrite)

    with claimed(options.folder), main_process(devices, device) as group:
        earlier = options.earlier_run()
        if earlier and earlier.finished:
            log.info(f"{options.folder} has finished training already")
            end_workers(group, earlier)
            return earlier
        options = options.resuming(earlier) if earlier else options
        opened = open_source(options.source, options.data, options.scans)
        setup = set_up(options, opened, group.device, earlier, group.size)
        trainer = create_trainer(setup, group, is_resumed=earlier is not None)
        start_workers(trainer)
        fit(setup, trainer, opened, trainer.clock(started))
        end_workers(group, setup.run)
    setup.unreadable.raise_any(setup.run)
    return setup.run
