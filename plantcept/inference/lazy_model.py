"""The model behind `segment` and `measure`. It is loaded only when needed, since torch takes seconds to import."""

from __future__ import annotations

import hashlib
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import plantcept
from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.labels.kinds import kind_of
from plantcept.result_cache.digests import code_digest, digest_of

if TYPE_CHECKING:
    from plantcept.models.runs import Run

FOUND_BY = "organs were found by the model"


def has_organs(cloud: Cloud) -> bool:
    """`clean` and `split` name only the plant and the ground."""
    return any(kind_of(each.name) not in ("plant", "ground") for each in cloud.classes)


@dataclass
class Model:
    """Named `weights` label every scan. Without them, the crop's or the default ones label those without organs."""

    weights: str | Path | Run | None
    crop: str | None
    device: str | None
    _segmenter: plantcept.Segmenter | None = None

    def __reduce__(self) -> tuple:
        """Each process loads it for itself."""
        return Model, (self.weights, self.crop, self.device)

    def labels(self, cloud: Cloud) -> bool:
        return self.weights is not None or not has_organs(cloud)

    @property
    def training_folders(self) -> list[Path]:
        """Those of named weights that are still there. They may hold corrections of the scans that it is given."""
        folders = map(Path, () if self.weights is None else self.run.data.get("source", ()))
        return [folder for folder in folders if folder.is_absolute() and folder.is_dir()]

    @cached_property
    def run(self) -> Run:
        from plantcept.models.runs import Run

        return Run.open(self.weights, self.crop)

    def load(self) -> plantcept.Segmenter:
        self._segmenter = self._segmenter or plantcept.Segmenter.load(self.run, self.device)
        return self._segmenter

    def checked(self, cluster: str | None) -> plantcept.Segmenter:
        """Load it now, so that wrong weights stop the command, and not each scan. A cluster's devices are not here."""
        return (replace(self, device="cpu") if cluster else self).load()

    @cached_property
    def digest(self) -> str:
        """Of the weights as they were loaded, the run's records, and the code of its plugins."""
        weights = hashlib.sha256()
        for tensor in self.load().network.state_dict().values():
            weights.update(tensor.cpu().double().numpy().tobytes())
        plugins = [registry.find(each["kind"], each["name"]) for each in self.run.plugins if each["kind"] != "losses"]
        records = asdict(self.run) | {"folder": self.name}
        return digest_of(weights.hexdigest(), records, code_digest(plugins), self.device)

    def remarks(self) -> list[str]:
        said = [f"{FOUND_BY} {self.name}"]
        if self.run.caveat or self.run.simulated:
            said.append(self.run.caveat or "the model was last trained on simulated plants; check its organs")
        return said

    @property
    def name(self) -> str:
        """Installed weights go by their own name, since their folder may be called just `weights`."""
        named = self.weights or self.crop
        return str(named) if named in registry.names("weights") else self.run.folder.resolve().name
