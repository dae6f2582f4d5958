"""Trains the default model with one choice changed at a time, and prints a table of the scores on unseen plants.

    python benchmarks/compare_methods.py losses SCANS --labels "stem=2,leaf=3+" --up +y \\
        --validation-plants A,B --out DIR

SCANS holds train/ and test/. Finished rows are kept in DIR, so a table can be stopped, resumed, or shared between
processes with --rows.
"""

import argparse
import json
import logging
import time
from dataclasses import replace
from pathlib import Path

import plantcept
from plantcept.data.examples import load_examples
from plantcept.data.source import open_source
from plantcept.failures import Failures
from plantcept.metrics import Scorer
from plantcept.planning.clustering import with_planned_scales
from plantcept.runs import Run, write_json
from plantcept.sampling.farthest import FarthestPoints

PLAIN = {"class_weights": {"stem": 1, "leaf": 1}}
LOSSES = "cross-entropy", "focal", "dice", "lovasz", "varifocal", "varifocal-sesame", "cross-entropy+lovasz"
TABLES = {
    "samplers": {name: {"sampler": name} for name in ("random", "voxel", "vfps", "3deps", "weighted-voxel")},
    "losses": {"cross-entropy, plain": {"loss": "cross-entropy", **PLAIN}} | {name: {"loss": name} for name in LOSSES},
    "inputs": {"with age": {"sown": "D00"}},
    "postprocessors": {name: {"postprocessor": name} for name in ("mean-shift", "curvature-dbscan")},
}
COLUMNS = {"miou": "mIoU", "mcov": "mCov", "organ_accuracy": "Accuracy"}
COLUMNS |= {"organ_precision": "Precision", "organ_recall": "Recall", "organ_f1": "F1"}


def trained(arguments, name, seed, settings):
    folder = arguments.out / f"{name}-{seed}"
    if (folder / "run.json").exists():
        return plantcept.train(resume=folder)
    shared = {key: getattr(arguments, key) for key in ("labels", "up", "steps", "points", "validation_plants")}
    return plantcept.train(arguments.scans, out=folder, seed=seed, views=4, **shared, **settings)


def with_postprocessor(run: Run, name, source):
    """The run's own network, so that only the grouping differs."""
    scans = [scan for scan in source.scans if scan.plant in run.trained_plants]
    examples = load_examples(source, scans, run.plan.points, FarthestPoints(), 0, Failures(len(scans)))
    plan = replace(run.plan, postprocessor=name, postprocessor_options={})
    return replace(run, plan=with_planned_scales(plan, [each.cloud for each in examples]))


def scored(arguments, name, seed, settings):
    source = open_source(arguments.scans, labels=arguments.labels, up=arguments.up, sown=settings.get("sown"))
    if "postprocessor" in settings:
        run = with_postprocessor(trained(arguments, "default", seed, {}), settings["postprocessor"], source)
    else:
        run = trained(arguments, name, seed, settings)
    segmenter = plantcept.Segmenter.load(run)
    row = {"steps": run.plan.steps, "seconds": run.seconds, "options": run.plan.postprocessor_options}
    for split in ("validation", "test"):
        scorer, began = Scorer(run.classes), time.process_time()
        for scan in source.scans:
            if scan.split == "test" if split == "test" else scan.plant in run.plan.validation_plants:
                segmenter.score(source.read(scan), scorer)
        row[split] = scorer.result().to_dict() | {"seconds": time.process_time() - began}
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("scans", type=Path)
    for flag in ("--labels", "--up"):
        parser.add_argument(flag, required=True)
    parser.add_argument("--validation-plants", required=True, type=lambda text: text.split(","))
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--points", type=int, default=2048)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--rows", nargs="+", help="only these")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    logging.getLogger("plantcept").setLevel("WARNING")

    headings = ["", "Seed", "Steps", "Validation mIoU", "mCov", "Test stem IoU", *COLUMNS.values()]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for name, settings in {"default": {}, **TABLES[arguments.table]}.items():
        for seed in arguments.seeds if name in (arguments.rows or [name]) else ():
            record = arguments.out / f"{name}-{seed}.json"
            if not record.exists():
                write_json(record, scored(arguments, name, seed, settings))
            row = json.loads(record.read_bytes())
            validation, test = row["validation"], row["test"]
            shares = [validation["miou"], validation["mcov"], test["classes"]["stem"]["iou"], *map(test.get, COLUMNS)]
            print(f"| {name} | {seed} | {row['steps']} | {' | '.join(f'{100 * each:.1f}' for each in shares)} |")


if __name__ == "__main__":
    main()
