"""Fits the two rules that repair a model's leaves, and puts them into this checkout.

    python weights/fit_repair.py DATA --out FOLDER

FOLDER keeps what the shipped model makes of the scans, so empty it when that model changes. See README.md.
"""

from __future__ import annotations

import argparse
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
from flawed_scans import HARDER_SCANS, SCANS, flawed_scans
from repair_examples import Oracle, Rows, examples
from safetensors.numpy import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Cloud, Segmenter
from plantcept.graph.repair.features import PLANT_COLUMNS
from plantcept.graph.repair.rules import FILE, FittedRules
from plantcept.inference.organs import leaf_pieces
from plantcept.ops.kdtree import KDTree
from plantcept.simulate.anyplant.random_draws import scaled

Record = dict[str, np.ndarray]  # a sample's `coord` and `truth`, and the network's outputs

_VIEWS = 4
_WIDTHS = {"pair": (96, 32, 1), "piece": (48, 24, 3)}
_EPOCHS = {"pair": 8, "piece": 20}
_NOISE = {"pair": 0.1, "piece": 0.25}  # on the inputs, in standard deviations
_BATCH = 512


def records(model: Segmenter, data: Path, out: Path) -> Iterator[Record]:
    for is_harder, names in ((False, SCANS), (True, HARDER_SCANS)):
        for name in names:
            path = out / f"{'harder' if is_harder else 'flawed'}-{name.replace('/', '-')}.pickle"
            if not path.exists():
                path.write_bytes(pickle.dumps([_record(model, each) for each in flawed_scans(data, name, is_harder)]))
            yield from pickle.loads(path.read_bytes())


def _record(model: Segmenter, cloud: Cloud) -> Record:
    predicted = model.predict(cloud)
    return {
        "coord": predicted.view.cloud.coord.astype(np.float32),
        "truth": np.asarray(cloud.instance, np.int16)[KDTree(cloud.coord).nearest(predicted.sample, 1)[1][:, 0]],
        "probability": predicted.outputs["probability"],
        "link": predicted.outputs["link"].astype(np.int16),
        "affinity": predicted.outputs["affinity"].astype(np.float16),
    }


def asked(model: Segmenter, record: Record, rules: FittedRules | None, rng: np.random.Generator) -> dict[str, Rows]:
    link = record["link"].astype(int)
    affinity = record["affinity"].astype(np.float32) ** scaled(rng, 0.8, 1.25)  # another model is more or less bold
    outputs = record | {"link": link, "neighbour": link, "affinity": affinity}
    own = record["probability"].argmax(axis=1)
    sample, piece = leaf_pieces(Cloud(record["coord"]), own, outputs, model.plan, model.classes)
    return examples(sample, piece, Oracle(record["truth"].astype(int)), rules, rng)


def by_rule(found: Iterable[dict[str, Rows]]) -> dict[str, list[Rows]]:
    rows = defaultdict(list)
    for each in found:
        for rule, own in each.items():
            rows[rule].append(own)
    return rows


def fitted(rule: str, rows: Sequence[Rows]) -> dict[str, np.ndarray]:
    """The tensors of one rule, with the scaling of its inputs folded into the first layer."""
    inputs, answers, weights = (torch.from_numpy(np.concatenate(each)) for each in zip(*rows, strict=True))
    torch.manual_seed(0)
    half, columns = (inputs.shape[1] - PLANT_COLUMNS) // 2, torch.arange(inputs.shape[1])
    swapped = torch.cat([columns[: 2 * half].roll(half), columns[2 * half :]])  # a pair in its other order
    some = inputs[:: max(1, len(inputs) // 50_000)].float()
    some = torch.cat([some, some[:, swapped]]) if rule == "pair" else some
    mean, scale, weights = some.mean(dim=0), some.std(dim=0) + 1e-3, (weights / weights.mean()).float()
    layers = [nn.Linear(*each) for each in pairwise((inputs.shape[1], *_WIDTHS[rule]))]
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])

    def losses(batch: Tensor) -> Tensor:
        values = (inputs[batch].float() - mean) / scale + _NOISE[rule] * torch.randn(len(batch), len(mean))
        if rule == "piece":
            return F.cross_entropy(network(values), answers[batch], reduction="none")
        odds = (network(values) + network(values[:, swapped]))[:, 0] / 2
        return F.binary_cross_entropy_with_logits(odds, answers[batch].float(), reduction="none")

    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.15, fused=True)
    batches = [batch for _ in range(_EPOCHS[rule]) for batch in torch.randperm(len(inputs)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=len(batches), pct_start=0.1)
    for batch in batches:
        optimizer.zero_grad()
        (losses(batch) * weights[batch]).mean().backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        layers[0].weight /= scale
        layers[0].bias.sub_(layers[0].weight @ mean)
    return {
        f"{rule}.{number}.{name}": values.detach().numpy()
        for number, layer in enumerate(layers)
        for name, values in layer.named_parameters()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    shipped = Segmenter.load(device="cpu")
    model = Segmenter(shipped.network, replace(shipped.plan, views=_VIEWS), shipped.classes)
    pairs: list[Rows] = []
    pieces: list[Rows] = []
    rules, rng = None, np.random.default_rng(0)
    for step in (8, 1, 2):  # each pass takes one in so many scans, and joins their pieces by the rules of the last
        scans = islice(records(model, given.data, given.out), 0, None, step)
        rows = by_rule(asked(model, record, rules, rng) for record in scans)
        pairs += rows["pair"]
        pieces += rows["piece"] if rules else []  # an oracle's odds would give the answers away
        rules = FittedRules(fitted("pair", pairs) | fitted("piece", pieces or rows["piece"]))
    assert rules is not None
    save_file(dict(rules.tensors), FILE)


if __name__ == "__main__":
    main()
