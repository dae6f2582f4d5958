"""What a benchmark compares, and how: a TOML file, under the user's flags."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import msgspec

from plantcept import registry
from plantcept.errors import PlantceptError
from plantcept.models.baselines import BASELINES
from plantcept.models.plan import checked
from plantcept.training.planning.given import budget_of, without_budget
from plantcept.training.planning.planner import DEFAULT_MINUTES, DEFAULT_MODEL
from plantcept.training.planning.validation import VALIDATION_SHARE
from plantcept.training.setup import plugins_of

Settings = dict[str, Any]

_DEFAULTS = {"minutes": DEFAULT_MINUTES, "model": DEFAULT_MODEL, "views": 1}  # voting would hide a network's speed
_ROWS = "models", "variants", "grid"


@dataclass(frozen=True)
class Recipe:
    """The rows are `models` and `variants`, each at every place of `grid`. The shares are of all plants."""

    title: str = ""
    datasets: Sequence[str] = ()
    test_share: float = 0.2
    validation_share: float = VALIDATION_SHARE
    remove_ground: bool = False
    paper_sampler: str | None = None  # what picks the points that the paper scores
    settings: Settings = field(default_factory=dict)
    models: Sequence[str] = ()
    variants: Mapping[str, Settings] = field(default_factory=dict)
    grid: Mapping[str, Annotated[list[Any], msgspec.Meta(min_length=1)]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: str | Path) -> Recipe:
        try:
            recipe = cls(**_content(Path(path)))
            recipe._check()
        except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
            raise PlantceptError(f"{path} cannot be read as a recipe: {error}") from error
        return recipe

    def rows(self, chosen: Sequence[str], flags: Settings) -> dict[str, Settings]:
        """The settings of each row by its name. `chosen` picks rows by name or model, or adds a model."""
        if {"weights", "from_scratch"} & set(flags):
            raise PlantceptError("a benchmark trains every model from scratch, and takes no weights")
        flags, own = checked(flags), self._own_rows()
        if varied := [name for name in without_budget(flags) if any(name in each for each in own.values())]:
            raise PlantceptError(f"the recipe's rows differ in --{varied[0].replace('_', '-')}, so it cannot be given")
        picked: dict[str, Settings] = {} if chosen else own
        if not chosen and not own:
            chosen = [self.settings["model"]] if "model" in self.settings else registry.names("backbones")
        for wanted in chosen:
            matching = {name: each for name, each in own.items() if wanted in (name, self._model_of(each))}
            picked |= matching or {wanted: {"model": wanted}}
        rows = {name: _layered(_DEFAULTS, self.settings, each, flags) for name, each in picked.items()}
        for settings in rows.values():
            if settings["model"] not in BASELINES:
                plugins_of(settings)  # a misspelt name should not wait for the rows before it
        return rows

    def _model_of(self, variant: Settings) -> str:
        return _layered(_DEFAULTS, self.settings, variant)["model"]

    def _own_rows(self) -> dict[str, Settings]:
        variants = {name: {"model": name} for name in self.models} | dict(self.variants)
        if not self.grid:
            return variants
        places = [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]
        return {
            ", ".join(filter(None, [name, *map(str, place.values())])): variant | place
            for name, variant in (variants or {"": {}}).items()
            for place in places
        }

    def _check(self) -> None:
        if not (self.test_share > 0 <= self.validation_share and self.test_share + self.validation_share < 1):
            raise PlantceptError("test_share and validation_share must leave plants to test and to train on")
        for settings in (self.settings, *self._own_rows().values()):
            budget_of(checked(settings))
        if any({"validation_plants", "up"} & set(each) for each in self._own_rows().values()):
            raise PlantceptError("all rows share their validation plants and up axis")
        if self.paper_sampler is not None:
            registry.find("samplers", self.paper_sampler)


def _content(path: Path) -> dict[str, Any]:
    """A file's keys, over all but the rows of the recipe that it names as its `base`."""
    content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    base = _content(path.parent / str(content.pop("base"))) if "base" in content else {}
    keys = [each.name for each in fields(Recipe)]
    if unknown := [key for key in content if key not in keys]:
        raise PlantceptError(f"{unknown[0]} is none of base, {', '.join(keys)}")
    msgspec.convert(content, Recipe)  # checks the types
    inherited = {key: value for key, value in base.items() if key not in _ROWS}
    return inherited | content | {"settings": _layered(base.get("settings", {}), content.get("settings", {}))}


def _layered(*layers: Settings) -> Settings:
    """Later settings win, and a later budget replaces one of any kind."""
    merged: Settings = {}
    for layer in layers:
        merged = (without_budget(merged) if budget_of(layer) else merged) | layer
    return merged
