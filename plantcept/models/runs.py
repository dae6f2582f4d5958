"""The run folder: everything that a trained model needs, in JSON and safetensors."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec
from safetensors import SafetensorError
from torch import Tensor

from plantcept import registry
from plantcept.cloud import OrganClass
from plantcept.errors import PlantceptError
from plantcept.io.atomic import atomic_write
from plantcept.models import tensor_files
from plantcept.models.plan import Plan, saved_plan

FORMAT_VERSION = 1
DEFAULT_WEIGHTS = "anyplant"
RECORD, PLAN, FINGERPRINT = "run.json", "plan.json", "fingerprint.json"
WEIGHTS, CHECKPOINT, CURVES = "weights.safetensors", "checkpoint.safetensors", "curves"
REPORT = "report.html"
CONTENTS = RECORD, PLAN, FINGERPRINT, WEIGHTS, CHECKPOINT, CURVES, REPORT


@dataclass
class Run:
    """A run folder's records.

    data            The arguments that named the training data, for resuming.
    trained_plants  The plants that this run trained on.
    trained_scans   The digests of those plants' scans, which know a scan under any name.
    barred_plants   The plants that no score may count: those that the starting weights were trained on. Shipped
                    weights are where runs start, so they list their own here. `barred_scans` holds the digests.
    caveat          What every measurement made with these weights must say.
    scans           The digest of every scan that this run read, by name.
    scores          On the validation plants, once training has finished.
    imported        For weights from Pointcept: the `grid` that scans are put on, or the `refusal` to label any.
    checksum        Of weights whose file holds none of its own.
    """

    folder: Path
    plan: Plan
    classes: tuple[OrganClass, ...]
    plugins: list[dict[str, str]]
    data: dict[str, Any]
    trained_plants: list[str]
    trained_scans: list[str]
    scans: dict[str, str]
    barred_plants: list[str] = field(default_factory=list)
    barred_scans: list[str] = field(default_factory=list)
    caveat: str = ""
    simulated: bool = False
    leaf_instance: str = "leaf"
    finished: bool = False
    hardware: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    scores: dict[str, Any] | None = None
    imported: dict[str, Any] = field(default_factory=dict)
    checksum: str = ""

    @classmethod
    def open(cls, weights: str | Path | Run | None = None, crop: str | None = None) -> Run:
        """Open a run folder, or installed weights by their name; else the crop's own, or else the default ones."""
        if crop is not None:
            registry.find("crops", crop)
        if isinstance(weights, Run):
            return weights
        folder = _locate(weights) if weights is not None else _installed_for(crop)
        with _reading(folder / RECORD):
            record = json.loads((folder / RECORD).read_bytes())
            version = msgspec.convert(record, _Versioned)["format_version"]
        if version != FORMAT_VERSION:
            raise PlantceptError(f"{folder} has format {version}, which needs a later plantcept; upgrade it")
        with _reading(folder / PLAN):
            plan = saved_plan(json.loads((folder / PLAN).read_bytes()))
        with _reading(folder / RECORD):
            return msgspec.convert(_checked_record(record) | {"folder": folder, "plan": plan}, cls)

    def save(self) -> None:
        record = asdict(self)
        del record["folder"]
        if not self.checksum:
            del record["checksum"]
        write_json(self.folder / PLAN, record.pop("plan"))
        write_json(self.folder / RECORD, {"format_version": FORMAT_VERSION, **record})

    def has_seen(self, plant: str, digest: str) -> bool:
        return plant in self.trained_plants or digest in self.trained_scans

    def bars(self, plant: str, digest: str | None = None) -> bool:
        return plant in self.barred_plants or digest in self.barred_scans

    def require_plugins(self) -> None:
        for plugin in self.plugins:
            if plugin["kind"] != "losses" and not registry.provides(plugin["kind"], plugin["name"]):
                raise PlantceptError(f"{self.folder} uses {plugin['name']}; install {plugin['package']}")

    def read_tensors(self, name: str = WEIGHTS) -> dict[str, Tensor]:
        with _reading(self.folder / name):
            return tensor_files.unpacked((self.folder / name).read_bytes(), self.checksum if name == WEIGHTS else "")

    def write_tensors(self, name: str, tensors: Mapping[str, Tensor]) -> None:
        with atomic_write(self.folder / name) as file:
            file.write(tensor_files.packed(tensors))

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"


class _Versioned(TypedDict):
    format_version: int


class _Class(TypedDict):
    name: str
    id: int
    counted: bool


class _Plugin(TypedDict):
    kind: str
    name: str
    package: str
    version: NotRequired[str]


class _Data(TypedDict):
    source: list[str]
    data: list[str]
    labels: str | None
    unit: str | None
    up: str | None
    sown: str | None
    leaflets: bool


class _Grid(TypedDict):
    size: float
    unit: str | None
    features: list[str]
    before: list[str]
    after: list[str]
    upright: bool


class _Imported(TypedDict, total=False):
    grid: _Grid
    refusal: str


class _Record(TypedDict):
    """The parts of run.json that must fit more closely than the types of `Run` say."""

    classes: Annotated[list[_Class], msgspec.Meta(min_length=1)]
    plugins: list[_Plugin]
    leaf_instance: Literal["leaf", "leaflet", "mixed"]
    imported: _Imported


def _checked_record(saved: dict[str, Any]) -> dict[str, Any]:
    """Every run has written all of run.json, so a value that is missing means damage."""
    if missing := {each.name for each in fields(Run)} - {"folder", "plan", "checksum", *saved}:
        raise ValueError(f"{min(missing)!r} is missing")
    record = msgspec.convert(saved, _Record)
    if saved["data"]:
        msgspec.convert(saved["data"], _Data)
    if unknown := {each["kind"] for each in record["plugins"]} - set(registry.KINDS):
        raise ValueError(f"{min(unknown)!r} is no kind of plugin")
    return {**saved, **record, "plugins": [{"version": "", **each} for each in record["plugins"]]}


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(content, indent=1).encode() + b"\n")


def _installed_for(crop: str | None) -> Path:
    return registry.load("weights", crop if crop and crop in registry.names("weights") else DEFAULT_WEIGHTS).folder


def _locate(weights: str | Path) -> Path:
    if (Path(weights) / RECORD).is_file():
        return Path(weights)
    if isinstance(weights, str) and weights in registry.names("weights"):
        return registry.load("weights", weights).folder
    registry.refuse_if_not_installed(str(weights), "weights")
    raise PlantceptError(
        f"{weights} is not a run: it has no {RECORD}. Name a folder that `plantcept train` wrote, "
        f"or installed weights: {', '.join(registry.names('weights'))}"
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RecursionError, msgspec.ValidationError, SafetensorError) as error:
        raise PlantceptError(f"{path} is missing or damaged: {error}") from error
