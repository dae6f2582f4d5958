"""Times `plantcept.read` against `numpy.loadtxt` on text and ASCII PLY, and `plantcept.write` against `savetxt`.

    python benchmarks/text_speed.py [--points 1000000] [--repeats 3] [--only NAME...]

Each figure is the median of the repeats. Every cloud must equal what loadtxt read, bit for bit. Where
loadtxt cannot read a form, it is given the same numbers with decimal points and no gaps. The row "arrow" has a bare
`pyarrow.csv.read_csv` as its peer, to show what plantcept adds to the parser that it uses.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pyarrow import csv
from timing import race

import plantcept

DISTINCT_ROWS = 20_000  # repeated, because formatting a million rows takes longer than the measurements
PLAIN = "%.6f %.6f %.6f %d\n"
SEMICOLONS = PLAIN.replace(" ", ";")
PLY = "ply\nformat ascii 1.0\nelement vertex {}\n{}property uchar label\nend_header\n"


def in_the_middle(text, line):
    middle = text.index("\n", len(text) // 2) + 1
    return text[:middle] + line + text[middle:]


def as_ply(text):
    return PLY.format(text.count("\n"), "".join(f"property double {axis}\n" for axis in "xyz")) + text


# The pattern of a line, loadtxt's delimiter, and what is then done to plantcept's copy.
FORMS = {
    "spaces": (PLAIN, None, str),
    "exponents": ("%.18e %.18e %.18e %.18e\n", None, str),
    "integers": ("%d %d %d %d\n", None, str),
    "padded": ("%14.6f %14.6f %14.6f %4d\n", None, str),
    "tabs": (PLAIN.replace(" ", "\t"), None, str),
    "commas": (PLAIN.replace(" ", ","), ",", str),
    "semicolons": (SEMICOLONS, ";", str),
    "crlf": (PLAIN.replace("\n", "\r\n"), None, str),
    "trailing-space": (PLAIN.replace("\n", " \n"), None, str),
    "decimal-commas": (SEMICOLONS, ";", lambda text: text.replace(".", ",")),
    "odd-lines": (PLAIN, None, lambda text: in_the_middle(text, "\n# a note\nNA nan NA 0\n")),
    "words": (PLAIN, None, lambda text: text.replace("\n", " leaf\n")),
    "ply": (PLAIN, None, as_ply),
}


def clocks():
    return np.array([time.process_time(), time.perf_counter()])


def report(name, ours, theirs):
    ratios = f"{theirs[0] / ours[0]:7.1f}x {theirs[1] / ours[1]:7.1f}x"
    print(f"{name:16} {ours[0]:9.4f} {theirs[0]:9.4f} {ratios}", flush=True)


def compare(name, table, points, folder, repeats):
    pattern, delimiter, change = FORMS[name]
    rows = table[:points].tolist()
    text = "".join(pattern % tuple(row) for row in rows) * (points // len(rows))
    ours, theirs = folder / ("ours.ply" if name == "ply" else "ours.txt"), folder / "theirs.txt"
    ours.write_text(change(text), newline="")
    theirs.write_text(text, newline="")
    runners = lambda: plantcept.read(ours).coord, lambda: np.loadtxt(theirs, delimiter=delimiter)
    coord, expected = (runner() for runner in runners)
    if coord[np.isfinite(coord[:, 0])].tobytes() != expected[:, :3].tobytes():
        sys.exit(f"{name}: the coordinates differ from loadtxt's")
    return race(runners, repeats, clocks)


def in_a_new_process(statement, path, repeats):
    """With NumPy loaded already, but not plantcept or Arrow."""
    now = "np.array([time.process_time(), time.perf_counter()])"
    script = f"import sys, time, numpy as np; start = {now}; {statement}; print(*{now} - start)"
    runs = [subprocess.check_output([sys.executable, "-c", script, path]).split() for _ in range(repeats)]
    return np.median(np.array(runs, float), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    names = [*FORMS, "small", "first-read", "arrow", "write"]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME", help=" ".join(names))
    arguments = parser.parse_args()
    points, repeats = arguments.points, arguments.repeats
    rng = np.random.default_rng(0)
    table = np.c_[rng.normal(size=(DISTINCT_ROWS, 3)) * 100, rng.integers(0, 20, DISTINCT_ROWS)]

    print(f"{'':16} {'CPU s':>9} {'peer':>9} {'CPU':>8} {'wall':>8}")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for name in arguments.only:
            if name in FORMS:
                report(name, *compare(name, table, points, folder, repeats))
            elif name == "small":
                report("2,000 points", *compare("spaces", table, 2000, folder, 20 * repeats))
            elif name == "first-read":
                compare("spaces", table, points, folder, 1)
                statements = "import plantcept; plantcept.read(sys.argv[1])", "np.loadtxt(sys.argv[1])"
                report(name, *(in_a_new_process(each, folder / "ours.txt", repeats) for each in statements))
            elif name == "arrow":
                report(name, *compare_with_arrow(np.resize(table, (points, 4)), folder / "arrow.txt", repeats))
            else:
                report(name, *compare_writing(np.resize(table, (points, 4)), folder / "out.txt", repeats))


def compare_with_arrow(table, path, repeats):
    np.savetxt(path, table, PLAIN.strip())
    options = csv.ReadOptions(column_names=[*"xyz", "label"]), csv.ParseOptions(delimiter=" ")
    runners = lambda: plantcept.read(path).coord, lambda: csv.read_csv(path, *options)
    coord, expected = (runner() for runner in runners)
    if not np.array_equal(coord, np.column_stack(expected.columns[:3])):
        sys.exit("arrow: the coordinates differ from Arrow's")
    return race(runners, repeats, clocks)


def compare_writing(table, path, repeats):
    cloud = plantcept.Cloud(table[:, :3], fields={"label": table[:, 3].astype(np.int32)})
    return race([lambda: plantcept.write(cloud, path), lambda: np.savetxt(path, table, "%.17g")], repeats, clocks)


if __name__ == "__main__":
    main()
