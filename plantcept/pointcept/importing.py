"""Makes a run of a Pointcept checkpoint and its config."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from torch import Tensor

from plantcept import registry
from plantcept.cloud import OrganClass
from plantcept.console import listed, log
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.errors import PlantceptError
from plantcept.models.network import Network
from plantcept.models.plan import Plan
from plantcept.models.runs import Run
from plantcept.pointcept.checkpoint import read_checkpoint
from plantcept.pointcept.config_reader import entry, read_config
from plantcept.pointcept.conversion import Converted, convert
from plantcept.pointcept.grid import MetricGrid
from plantcept.pointcept.origin import Origin
from plantcept.pointcept.pipeline import Pipeline


def imported_run(
    folder: Path, checkpoint: Path, config: Path | None, unit: str | None
) -> tuple[Run, dict[str, Tensor]]:
    """The run's records and its weights. Nothing is written."""
    if unit not in (None, *MILLIMETRES_PER_UNIT):
        raise PlantceptError(f"--unit must be one of {', '.join(MILLIMETRES_PER_UNIT)}, not {unit!r}")
    tensors = read_checkpoint(checkpoint)
    config = config or _config_beside(checkpoint)
    settings = read_config(config)
    try:
        return _converted(folder, settings, tensors, unit)
    except PlantceptError as error:
        raise PlantceptError(f"{checkpoint} cannot be imported: {error}") from error
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise PlantceptError(f"{config} does not describe {checkpoint}: {type(error).__name__}: {error}") from error


def _config_beside(checkpoint: Path) -> Path:
    for folder in checkpoint.absolute().parents[:2]:
        if (folder / "config.py").is_file():
            return folder / "config.py"
    raise PlantceptError(f"{checkpoint} holds neither classes nor a voxel size; name its config.py with --config")


def _converted(
    folder: Path, config: Mapping[str, Any], tensors: Mapping[str, Tensor], unit: str | None
) -> tuple[Run, dict[str, Tensor]]:
    origin, pipeline = Origin.of(config), Pipeline(config)
    if unit and origin.unit not in (None, unit):
        raise PlantceptError(f"its scans were exported in {origin.unit}, not {unit}; leave out --unit")
    converted = convert(config, tensors, pipeline)
    names = [unquote(name) for name in entry(config, "data.names")]
    if len(names) != (count := len(converted.state["classifier.bias"])) or len({*map(str.casefold, names)}) != count:
        raise PlantceptError(f"it has {count} classes, but data.names in its config is {listed(names)}")
    ids = origin.class_ids if len(origin.class_ids) == count else range(count)
    classes = tuple(map(OrganClass, names, ids))
    plan = _plan(converted, pipeline.inputs)
    plugins = [registry.describe("backbones", plan.model)]
    run = Run(folder, plan, classes, plugins, {}, list(origin.trained_plants), list(origin.trained_scans), scans={})
    try:
        imported: dict[str, Any] = {"grid": asdict(pipeline.grid(unit or origin.unit, origin.upright))}
    except PlantceptError as error:
        imported = {"refusal": str(error)}
    run = replace(run, imported=imported, simulated=origin.simulated, finished=True)
    return run, converted.tensors_for(Network(plan, classes))


def _plan(converted: Converted, inputs: Sequence[str]) -> Plan:
    """A plan with the network's shape and training defaults. The other settings are placeholders."""
    backbone = registry.load("backbones", converted.model)
    return Plan(
        model=converted.model, size="published", model_options=converted.options, inputs=list(inputs),
        voxel=backbone.voxel, neighbours=11, head="none", head_options={}, postprocessor="none",
        postprocessor_options={}, sampler="fps", loss=backbone.loss, class_weights={}, validation_plants=[], up="+z",
        points=2048, smallest_organ=0.0, views=1, batch=1, optimizer=backbone.optimizer,
        learning_rate=backbone.learning_rate, precision="float32", seed=0, minutes=None, steps=None,
    )  # fmt: skip


def describe_import(run: Run) -> None:
    log.info(f"{run.folder}: {run.plan.model}, with the classes {listed([each.name for each in run.classes])}")
    if grid := run.imported.get("grid"):
        log.info(f"it takes {', '.join(grid['features'])} on {MetricGrid(**grid)}, and gives classes but no organs")
        log.info(f"Next: plantcept segment SCANS --weights {run.folder} --out labelled")
    else:
        log.warning(f"it cannot label scans as it is, since {run.imported['refusal']}")
    if not run.trained_plants:
        log.warning("the checkpoint does not say which plants it was trained on; keep them out of your scores")
    log.info(f"To train from it: plantcept train SCANS --weights {run.folder}")
