"""Reads a Pointcept config, which is a Python file, without running it."""

from __future__ import annotations

import ast
import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plantcept.errors import PlantceptError

_LARGEST = 10_000_000  # bytes
_SAVED = "name the config.py that Pointcept saved beside the folder model"
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


class Computed:
    """Stands for a value that only running the config would give. Most, such as learning rates, are never needed."""


def read_config(path: Path) -> dict[str, Any]:
    """The config's top-level names, over those of the files in its `_base_`."""
    try:
        return _read(path, ())
    except (OSError, SyntaxError, RecursionError, TypeError) as error:
        raise PlantceptError(f"{path} cannot be read as a Pointcept config: {error}; {_SAVED}") from error


def entry(config: Mapping[str, Any], name: str) -> Any:
    """A value by its dotted name, such as "data.names"."""
    value: Any = config
    for key in name.split("."):
        if not isinstance(value, Mapping) or key not in value:
            raise PlantceptError(f"the config has no {name}")
        value = value[key]
    if _is_computed(value):
        raise PlantceptError(f"the config computes {name}, and configs are not run; {_SAVED}")
    return value


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children or path.stat().st_size > _LARGEST:
        raise SyntaxError(f"{path.name} is its own base, or too large")
    own: dict[str, Any] = {}
    for statement in ast.parse(path.read_bytes()).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                own[name] = _evaluated(value, own)
            case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
                pass
            case _:
                raise SyntaxError(f"line {statement.lineno} of {path.name} would have to be run")
    bases = own.pop("_base_", [])
    merged: dict[str, Any] = {}
    for base in [bases] if isinstance(bases, str) else bases:
        merged |= _read(path.parent / base, (*children, path.resolve()))
    return _merged(merged, own)


def _evaluated(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return names.get(name, Computed)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_evaluated(item, names) for item in items]
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords) if all(each.arg for each in keywords):
            return {each.arg: _evaluated(each.value, names) for each in keywords}
        case ast.Dict(keys=keys, values=values) if all(isinstance(key, ast.Constant) for key in keys):
            return {_evaluated(key, names): _evaluated(at, names) for key, at in zip(keys, values, strict=True) if key}
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _evaluated(ast.BinOp(ast.Constant(0), ast.Sub(), operand), names)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
            first, second = _evaluated(left, names), _evaluated(right, names)
            are_numbers = all(isinstance(each, int | float) and abs(each) < 1e15 for each in (first, second))
            if are_numbers and (second or not isinstance(op, ast.Div)):
                return _ARITHMETIC[type(op)](first, second)
    return Computed


def _merged(base: Any, own: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(own, dict) or own.pop("_delete_", False):
        return own
    return base | {key: _merged(base.get(key), value) for key, value in own.items()}


def _is_computed(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_computed, value.values() if isinstance(value, dict) else value))
    return value is Computed
