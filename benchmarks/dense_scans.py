"""The scans that the benchmarks of speed work on."""

import argparse

import numpy as np

import plantcept


def scan_from_arguments(description, simulated_points=300_000):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scan", nargs="?", help="a dense scan (default: a simulated strawberry)")
    if scan := parser.parse_args().scan:
        return plantcept.read(scan)
    from plantcept_strawberry import SimulatedStrawberry

    plants = SimulatedStrawberry(points=simulated_points)
    return plants.read(plants.scans()[0])


def resampled(scan, points):
    """So many of a scan's points, in its order, each moved by about a two-thousandth of its size."""
    rng = np.random.default_rng(0)
    cloud = scan[np.sort(rng.integers(len(scan), size=points))]
    cloud.coord[:] += rng.normal(0, np.ptp(scan.coord, axis=0).max() / 2000, (points, 3))
    return cloud
