"""Scores the ways of splitting a plot into plants, on simulated plots and on plots made of real maize plants.

    python benchmarks/plot_accuracy.py [--maize FOLDER] [--weights RUN]... [--seed N] [--plots N]

FOLDER holds a folder for each real maize plant, with a file for each organ and the stem in 1.ply. No method is told
the unit or the up axis. The geometric splitter's settings were chosen with seeds 0 and 2, and seed 0 trains a model.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import plantcept
from plantcept import Cloud
from plantcept.data.frames import frame
from plantcept.inference.learnt_splitter import LearntSplitter
from plantcept.labels.plots import GROUND, PLANT
from plantcept.metrics import Scorer
from plantcept.plots.splitter import Splitter
from plantcept.simulate import heading
from plantcept.simulate.plot_ground import Relief
from plantcept.simulate.plots import SimulatedPlots

ROW_GAP, PLANT_GAP = 750.0, 250.0  # mm: 5.3 plants a square metre
ROWS, COLUMNS = 2, 7
HEIGHTS = 400.0, 1000.0  # mm, of a plot's typical plant
LEAN = 4.0  # degrees: the standard deviation about each level axis
SOIL_POINTS = 40_000


def simulated_plots(seed, count):
    dataset = SimulatedPlots(seed=seed)
    dataset.test_plots = count
    for scan in dataset.scans():
        if scan.split == "test":
            yield f"simulated {scan.name.rsplit('-', 2)[0]}", dataset.read(scan)


def read_maize(folder):
    """Each plant with its stem upright on the origin, and 1 as its size: many lean in their files, and units differ."""
    plants = []
    for path in sorted(filter(Path.is_dir, Path(folder).iterdir())):
        cloud = plantcept.read(path, labels="stem=1,leaf=2+")
        is_stem = cloud.segment == 1
        axis = np.linalg.eigh(np.cov(cloud.coord[is_stem].T))[1][:, 2]
        axis *= np.sign(axis @ (cloud.coord.mean(axis=0) - cloud.coord[is_stem].mean(axis=0)))
        coord = cloud.coord @ frame(axis).T
        stem = coord[is_stem]
        coord -= stem[stem[:, 2] <= np.percentile(stem[:, 2], 3)].mean(axis=0)
        plants.append(coord / max(coord[:, 2].max(), np.hypot(*coord[:, :2].T).max()))
    return plants


def maize_plot(plants, rng, has_ground):
    """Real plants at field spacing on simulated ground. What would hang below the ground is cut off."""
    relief, size = Relief.random(ROW_GAP, rng), rng.uniform(*HEIGHTS)
    places = np.mgrid[:COLUMNS, :ROWS].reshape(2, -1).T + rng.normal(0, [0.1, 0.03], (ROWS * COLUMNS, 2))
    places = places[rng.random(len(places)) > 0.1] * [PLANT_GAP, ROW_GAP]
    parts = []
    for place, which in zip(places, np.resize(rng.permutation(len(plants)), len(places)), strict=True):
        coord = plants[which] @ heading(rng.uniform(0, 360), *rng.normal(0, LEAN, 2))
        coord = coord * size * np.exp(rng.normal(0, 0.12)) + [*place, relief(place)]
        parts.append(coord[coord[:, 2] > relief(coord[:, :2])])
    instance = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    if has_ground:
        soil = rng.uniform(places.min(axis=0) - size / 2, places.max(axis=0) + size / 2, (SOIL_POINTS, 2))
        parts.append(np.column_stack([soil, relief(soil) + rng.normal(0, 3, SOIL_POINTS)]))
        instance = np.append(instance, np.full(SOIL_POINTS, -1))
    coord, segment = np.vstack(parts) @ heading(rng.uniform(0, 360), 0), np.where(instance < 0, GROUND.id, PLANT.id)
    return Cloud(coord, segment=segment, instance=instance, classes=(GROUND, PLANT))


def maize_plots(folder, seed, count):
    plants, rng = read_maize(folder), np.random.default_rng(seed)
    for number in range(count):
        yield f"real maize {'with' if number % 2 else 'without'} ground", maize_plot(plants, rng, number % 2)


def touching(plot):
    """Whether each plant has another plant's point among the nearest neighbours of one of its own."""
    plants = plot[plot.instance >= 0]
    others = plants.instance[KDTree(plants.coord).query(plants.coord, 6)[1]] != plants.instance[:, None]
    return np.bincount(plants.instance, others.any(axis=1)) > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--maize")
    parser.add_argument("--weights", action="append", default=[])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plots", type=int, default=60)
    options = parser.parse_args()
    methods = {"geometric": Splitter()}
    methods |= {Path(run).name: LearntSplitter(plantcept.Segmenter.load(run)) for run in options.weights}
    sources = {"all simulated": simulated_plots(options.seed, options.plots)}
    if options.maize:
        sources["all real maize"] = maize_plots(options.maize, options.seed, options.plots // 3)

    scorers, touches = defaultdict(lambda: Scorer((GROUND, PLANT))), defaultdict(list)
    for total, plots in sources.items():
        for kind, plot in plots:
            is_touching = touching(plot)
            touches[kind].extend(is_touching)
            touches[total].extend(is_touching)
            for method, splitter in methods.items():
                found = splitter.label(replace(plot, segment=None, instance=None, classes=(), unit=None, up=None))
                for group in (kind, total):
                    scorers[group, method].add(plot, *found)

    print("| Plots | Method | Plants | Touching | Found | AP50 | AP | Mean IoU |\n|---|---|---|---|---|---|---|---|")
    for (group, method), scorer in sorted(scorers.items()):
        plants = scorer.result().classes[PLANT.name]
        counts = f"{plants.true_count} | {np.mean(touches[group]):.0%} | {plants.predicted_count}"
        print(f"| {group} | {method} | {counts} | {plants.ap50:.3f} | {plants.ap:.3f} | {plants.mcov:.3f} |")


if __name__ == "__main__":
    main()
