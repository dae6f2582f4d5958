"""Finds a Pointcept checkout and its backbones, and imports them one at a time.

Pointcept's packages import every model that it has, with CUDA extensions and training tools. So those packages
are stood in for by empty ones, for as long as an import lasts, and a model needs only what its own file does.
"""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache, cached_property
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from types import ModuleType

from plantcept import PlantceptError

VARIABLE = "PLANTCEPT_POINTCEPT"
_NO_FEATURES = "-Cls", "-PartSeg"  # in the names of models that give none for each point, or need an object's category


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._modules: dict[str, ModuleType] = {}

    @cached_property
    def backbones(self) -> dict[str, tuple[str, str]]:
        """The module and class of each registered model that wraps no other, by its name. Nothing is imported."""
        found: dict[str, tuple[str, str]] = {}
        for path in sorted((self.root / "pointcept" / "models").rglob("*.py")):
            module = ".".join(path.relative_to(self.root).with_suffix("").parts).removesuffix(".__init__")
            found |= {name: (module, attribute) for name, attribute in _registered(path)}
        return {name: found[name] for name in sorted(found) if not any(part in name for part in _NO_FEATURES)}

    def model(self, name: str) -> type:
        from plantcept_pointcept.attention import FlashAttention

        module, attribute = self.backbones[name]
        with self.importing(module.rpartition(".")[0]):
            model = getattr(import_module(module), attribute)
        for each in self._modules.values():
            if isinstance(flash := vars(each).get("flash_attn", False), ModuleType | None):
                vars(each)["flash_attn"] = FlashAttention(flash)
        return model

    @contextmanager
    def importing(self, *packages: str) -> Iterator[None]:
        """Within it, the checkout's modules can be imported, and the `__init__.py` of `packages` is not run.

        Afterwards `sys.modules` has none of them, so a Pointcept that the user imports is left as it is.
        """
        outer = _take_modules()
        for name in ("pointcept", "pointcept.models", "pointcept.engines.hooks", *packages):
            self._modules.setdefault(name, _empty(name, __path__=[str(self.root.joinpath(*name.split(".")))]))
        vars(self._modules["pointcept.engines.hooks"])["HookBase"] = type("HookBase", (), {})
        # SpUNet imports this for its encoder mode alone. What really needs the package asks for more of it.
        unused = {} if find_spec("torch_geometric") else {"torch_geometric.utils": _empty("utils", scatter=None)}
        sys.modules.update(self._modules | unused)
        try:
            with redirect_stdout(StringIO()):  # some models print what they could not import
                yield
        finally:
            self._modules = _take_modules()
            for name in unused:
                del sys.modules[name]
            sys.modules.update(outer)


def find_checkout() -> Checkout:
    """The one that the environment names, or else the one on Python's path."""
    if named := os.environ.get(VARIABLE):
        root = Path(named).expanduser().resolve()
    elif (spec := PathFinder.find_spec("pointcept")) and spec.origin:
        root = Path(spec.origin).resolve().parents[1]
    else:
        raise PlantceptError(f"set {VARIABLE} to the folder of your Pointcept checkout")
    if not (root / "pointcept" / "models" / "builder.py").is_file():
        raise PlantceptError(f"{root} has no pointcept/models/builder.py; set {VARIABLE} to a Pointcept checkout")
    return _checkout_at(root)


_checkout_at = cache(Checkout)


def _registered(path: Path) -> Iterator[tuple[str, str]]:
    """The registered name and the class name of each backbone in a file."""
    try:
        classes = [node for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.ClassDef)]
    except SyntaxError:  # a file that is being edited must not hide the others
        return
    for node in classes:
        arguments = [each.arg for each in ast.walk(node) if isinstance(each, ast.arg)]
        for call in node.decorator_list:
            is_model = isinstance(call, ast.Call) and ast.unparse(call.func) == "MODELS.register_module"
            if is_model and not any("backbone" in name for name in arguments):
                texts = [each.value for each in ast.walk(call) if isinstance(each, ast.Constant)]
                yield next((text for text in texts if isinstance(text, str)), node.name), node.name


def _take_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "pointcept"}


def _empty(name: str, **attributes: object) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(attributes)
    return module
