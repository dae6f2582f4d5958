"""Every setting of a run, with the reason for it."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import MISSING, asdict, dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any

import msgspec

from plantcept.cloud import signed_axis
from plantcept.conventions import AXES
from plantcept.data.features import CHANNELS
from plantcept.errors import PlantceptError

NO_WEIGHTS = "none"
Pace = list[Annotated[list[int], msgspec.Meta(min_length=2, max_length=2)]]


@dataclass(frozen=True)
class Setting:
    """What a plan's value means, how it is typed on the command line, and what it may be."""

    meaning: str
    parse: Callable[[str], Any]
    expected: str
    accepts: Callable[[Any], bool]


def _name(meaning: str, *choices: str, default: Any = MISSING) -> Any:
    def accepts(value: Any) -> bool:
        return isinstance(value, str) and (not choices or value in choices)

    expected = f"one of {', '.join(choices)}" if choices else "a name"
    return field(default=default, metadata={"setting": Setting(meaning, str, expected, accepts)})


def _number(meaning: str, kind: type, low: float, high: float = math.inf, default: Any = MISSING) -> Any:
    def accepts(value: Any) -> bool:
        return type(value) in (kind, int) and low <= value <= high and math.isfinite(value)

    noun, limit = "a whole number" if kind is int else "a number", f" to {high:,}" if math.isfinite(high) else ""
    expected = f"{noun} from {low:,}{limit}"
    return field(default=default, metadata={"setting": Setting(meaning, kind, expected, accepts)})


def _names(meaning: str) -> Any:
    def names(text: str) -> list[str]:
        return [] if text == "none" else [name.strip() for name in text.split(",")]

    def accepts(value: Any) -> bool:
        return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)

    return field(metadata={"setting": Setting(meaning, names, "a list of names", accepts)})


def _table(meaning: str) -> Any:
    def json_object(text: str) -> Any:
        return json.loads(text)

    setting = Setting(meaning, json_object, "a JSON object", lambda value: isinstance(value, dict))
    return field(metadata={"setting": setting})


@dataclass(frozen=True, kw_only=True)
class Plan:
    """With the same scans, processor and thread count, a plan gives the same weights."""

    weights: str = _name("the weights to start from, or none", default=NO_WEIGHTS)
    model: str = _name("the backbone")
    size: str = _name("the backbone's full size, or its small one", "published", "small")
    model_options: dict[str, Any] = _table("the backbone's arguments")
    head: str = _name("the instance head, or none")
    head_options: dict[str, Any] = _table("the head's arguments")
    postprocessor: str = _name("what groups points into organs, or none")
    postprocessor_options: dict[str, Any] = _table("the post-processor's arguments")
    repair: str = _name("whether the plant's structure repairs its leaves: on or off", "on", "off", default="off")
    sampler: str = _name("what thins a dense scan")
    loss: str = _name("a loss, or several joined by +")
    class_weights: dict[str, float] = _table("the weight of each class in the loss")
    validation_plants: list[str] = _names("plants to keep out of training, or none")
    up: str = _name("the up axis of the training scans", *AXES, "varies")
    inputs: list[str] = _names("what the network sees: xyz, position, distance, shape, color, normal, facing, age")
    points: int = _number("points that the network sees of a scan", int, 16, 1_000_000)
    voxel: float = _number("the edge of a voxel, in point spacings", float, 0.25, 64)
    neighbours: int = _number("neighbours of a point, for its shape and its links", int, 4, 64)
    smallest_organ: float = _number("the share of a scan below which an organ is a speck", float, 0, 1)
    views: int = _number("turned copies of a scan that vote on its labels", int, 1, 64)
    batch: int = _number("scans in a step", int, 1, 1024)
    optimizer: str = _name("adamw, adam, sgd, or muon for the hidden matrices", "adamw", "adam", "sgd", "muon")
    learning_rate: float = _number("the peak learning rate", float, 0, 10)
    weight_decay: float = _number("how strongly weights are drawn to zero", float, 0, 10, default=0.05)
    schedule: str = _name("the rate's decay: linear, cosine or step", "linear", "cosine", "step", default="linear")
    drop_every: float = _number("the share of training between a step schedule's drops", float, 0.001, 1, default=0.2)
    drop_factor: float = _number("what each drop multiplies the learning rate by", float, 0, 1, default=0.5)
    precision: str = _name("of the convolutions' operands", "float32", "bfloat16")
    seed: int = _number("the seed of all randomness", int, 0, 2**32 - 1)
    minutes: float | None = _number("the time for the whole command", float, 0.001)
    epochs: int | None = _number("passes over the training scans, instead of a time", int, 1, default=None)
    steps: int | None = _number("training steps, instead of a time", int, 1)
    # Under a time limit the number of steps is re-estimated as training goes. These pairs of a step and the
    # estimate made there fix the learning rate of every step, so the run can be replayed.
    pace: Pace = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict, compare=False)

    def organ_points(self, points: int) -> int:
        """The size of the smallest organ, in a cloud of this many points."""
        return max(2, round(self.smallest_organ * points))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def explained(self) -> list[tuple[str, str, str]]:
        """The flag, value and reason of each setting that is worth showing."""
        values = vars(self) | {"weights": Path(self.weights).name}  # a shared page should not show the folders above
        shown = [name for name in SETTINGS if self.reasons.get(name)]
        return [(name.replace("_", "-"), _show(values[name]), self.reasons[name]) for name in shown]

    def __str__(self) -> str:
        return "\n".join(f"  {name:<18} {value:<24}{_break(value)} {why}" for name, value, why in self.explained())


SETTINGS: dict[str, Setting] = {each.name: each.metadata["setting"] for each in fields(Plan) if each.metadata}
_ADDED = ("repair",)  # settings that the runs of version 0.1 lack
BUDGETS = "minutes", "epochs", "steps"  # each says how long to train


def checked(values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are not None. Refuses an unknown name, or a value that a plan does not allow."""
    values = {name: signed_axis(value) if name == "up" else value for name, value in values.items()}
    for name, value in values.items():
        if name not in SETTINGS:
            raise PlantceptError(f"{name} is not a setting; they are: {', '.join(SETTINGS)}")
        if value is not None and not SETTINGS[name].accepts(value):
            raise PlantceptError(f"--{name.replace('_', '-')} must be {SETTINGS[name].expected}, not {value!r}")
    return {name: value for name, value in values.items() if value is not None}


def saved_plan(saved: Any) -> Plan:
    """A run's own plan.json, which must be whole. A ValueError says what is wrong."""
    if odd := {*msgspec.convert(saved, dict[str, Any]), *_ADDED} ^ {each.name for each in fields(Plan)}:
        raise ValueError(f"{min(odd)!r} is {'no setting' if min(odd) in saved else 'missing'}")
    plan = msgspec.convert(saved, Plan)
    for name, setting in SETTINGS.items():
        if (value := getattr(plan, name)) is not None and not setting.accepts(value):
            raise ValueError(f"{name} must be {setting.expected}, not {value!r}")
    if not plan.inputs or set(plan.inputs) - set(CHANNELS):
        raise ValueError(f"inputs must be one or more of {', '.join(CHANNELS)}")
    return plan


def read_settings(path: Path) -> tuple[dict[str, Any], list[list[int]]]:
    """The settings and the pace in a run's folder, its plan.json, or a file with only some settings."""
    path = path / "plan.json" if path.is_dir() else path
    try:
        saved = msgspec.convert(json.loads(path.read_bytes()), dict[str, Any])
        saved.pop("reasons", None)
        pace = msgspec.convert(saved.pop("pace", []), Pace)
        msgspec.convert(saved.get("class_weights"), dict[str, float] | None)
        return checked(saved), pace
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise PlantceptError(f"{path} cannot be read as a plan: {error}") from error


def _show(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_show(each)}" for name, each in value.items()) or "none"
    if isinstance(value, list | tuple):
        return textwrap.shorten(", ".join(map(_show, value)), 80, placeholder=" ...") or "none"
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _break(value: str) -> str:
    return "\n" + " " * 45 if len(value) > 24 else ""
