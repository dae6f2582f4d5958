"""Asks a network which way is up in a thinned plant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import AXES
from plantcept.data.frames import principal_frame, upright_frame
from plantcept.data.view import LOW_RESOLUTION_POINTS, View
from plantcept.inference.voting import run_posed, turns
from plantcept.labels.kinds import STALKS, kind_of
from plantcept.models.network import Network
from plantcept.models.plan import Plan
from plantcept.up import up_from_labels

# Each end of each of the plant's principal axes takes a turn at being on top.
_TUMBLES = [np.roll(np.diag([sign, 1, sign]), shift, axis=0) for shift in range(3) for sign in (1, -1)]
_UNFAMILIAR = 0.5  # the length of the mean vote, which is about 1 for a plant like those of training
_LABELLED_POINTS = 1200  # enough to tell stem from leaf


@dataclass(frozen=True)
class UpEstimator:
    """A plant that leans or has fallen over gets its own axis, which gives better labels than the true vertical."""

    network: Network
    plan: Plan
    classes: Sequence[OrganClass]

    def __call__(self, cloud: Cloud) -> np.ndarray:
        coarse = View.of(cloud[:LOW_RESOLUTION_POINTS], self.plan.neighbours)
        frames = [tumble @ principal_frame(coarse.cloud.coord) for tumble in _TUMBLES]
        up, strength = self._mean_vote(coarse, [spin @ frame for frame in frames for spin in turns(2)])
        # It judges best when the plant is nearly upright already.
        up, _ = self._mean_vote(coarse, [spin @ upright_frame(coarse.cloud.coord, up) for spin in turns(4)])
        is_stem = np.array([kind_of(each.name) in STALKS for each in self.classes])
        if strength >= _UNFAMILIAR or not is_stem.any():
            return up

        # Labels carry over to a new species better than the votes do, and the foot of the stem shows the way.
        view = View.of(cloud[:_LABELLED_POINTS], self.plan.neighbours)
        beliefs = self._beliefs(view, frames)[0]
        most_stem = beliefs[beliefs[..., is_stem].sum(axis=(1, 2)).argmax()]
        guesses = self._relabelled(view, up)[0], self._from_labels(view, most_stem)
        guess = max((self._relabelled(view, guess) for guess in guesses), key=lambda judged: judged[1])[0]
        # Most scans stand on an axis, and the network tells an upright plant better than it points the way.
        return self._most_upright(view, [guess, *map(np.array, AXES.values())])

    def _most_upright(self, view: View, ups: Sequence[np.ndarray]) -> np.ndarray:
        frames = [spin @ upright_frame(view.cloud.coord, up) for up in ups for spin in turns(2)]
        return ups[int(self._beliefs(view, frames)[1][:, 2].reshape(len(ups), -1).mean(axis=1).argmax())]

    def _mean_vote(self, view: View, frames: Sequence[np.ndarray]) -> tuple[np.ndarray, float]:
        votes = run_posed(self.network, self.plan, view, frames)["up"].cpu().numpy()
        mean = np.einsum("vi,vij->j", votes, np.array(frames)) / len(frames)
        length = float(np.linalg.norm(mean))
        return (mean / length, length) if 0 < length < np.inf else (frames[0][2], 0.0)

    def _relabelled(self, view: View, up: np.ndarray) -> tuple[np.ndarray, float]:
        """What the labels say once the plant stands on `up`, and how far the network's vote supports that pose."""
        beliefs, votes = self._beliefs(view, [upright_frame(view.cloud.coord, up)])
        return self._from_labels(view, beliefs[0]), float(votes[0, 2])

    def _beliefs(self, view: View, frames: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        outputs = run_posed(self.network, self.plan, view, frames)
        beliefs = outputs["logits"].softmax(dim=1).view(len(frames), -1, len(self.classes))
        return beliefs[:, : len(view.cloud)].cpu().numpy(), outputs["up"].cpu().numpy()

    def _from_labels(self, view: View, belief: np.ndarray) -> np.ndarray:
        segment = np.array([each.id for each in self.classes])[belief.argmax(axis=1)]
        return up_from_labels(replace(view.cloud, segment=segment, classes=tuple(self.classes)), degrees=0)
