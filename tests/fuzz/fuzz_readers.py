"""Feeds damaged files to `plantcept.read`, and keeps each that gives anything but a Cloud or a one-line refusal.

    python tests/fuzz/fuzz_readers.py .txt .ply --seconds 600 [--samples DIR]

`--seconds` is CPU time for each suffix. A warning, a slow case and a huge allocation count as failures. If native
code kills the process, the case is the file `current.*` in `--out`. It needs a POSIX system.
"""

import argparse
import faulthandler
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from mutations import mutate
from seeds import generated_seeds, write_companions

import plantcept

LARGEST_SAMPLE = 300_000  # bytes
SLOWEST_CASE = 10  # seconds of CPU
SPARE_MEMORY = 3 << 30  # bytes


class TooSlow(BaseException):
    """Not an Exception, so that no reader can turn it into a refusal."""


def attempt(path):
    """Return "read" or "refused", or raise."""
    with warnings.catch_warnings(record=True) as noise:
        warnings.simplefilter("always")
        try:
            outcome = "read" if len(plantcept.read(path)) else "an empty cloud"
        except plantcept.PlantceptError as error:
            message = str(error)
            is_one_line = len(message.splitlines()) == 1 and len(message) < 1000
            outcome = "refused" if is_one_line and message.startswith(str(path)) else f"a bad message {message!r:.200}"
            cause = error
            while cause := cause.__context__:
                if isinstance(cause, MemoryError):
                    raise cause from None
    for warning in noise:
        raise warning.message
    if outcome not in ("read", "refused"):
        raise AssertionError(outcome)
    return outcome


def fuzz(suffix, seeds, out, seconds, seed):
    """Return the number of cases read, refused and failed. The first case of each kind of failure is saved."""
    rng = random.Random(f"{seed}{suffix}")
    path = out / f"current{suffix}"
    outcomes, kinds = Counter(read=0, refused=0, failed=0), set()
    for intact in seeds:  # imports and compilation are not on the clock
        path.write_bytes(intact)
        with suppress(plantcept.PlantceptError):
            plantcept.read(path)
    weights = [1 / (len(intact) + 5000) for intact in seeds]  # about the same time for each
    end = time.process_time() + seconds
    while time.process_time() < end:
        case = mutate(rng.choices(seeds, weights)[0], seeds, rng)
        path.write_bytes(case)
        signal.setitimer(signal.ITIMER_PROF, SLOWEST_CASE)
        try:
            outcomes[attempt(path)] += 1
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            outcomes["failed"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}") not in kinds:
                kinds.add(kind)
                saved = out / f"failure-{outcomes.total()}{suffix}"
                saved.write_bytes(case)
                print(f"{saved}: {kind}: {error!s:.300}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    path.unlink()
    return outcomes


def samples_in(folder, suffix):
    paths = sorted(folder.rglob(f"*{suffix}")) if folder else []
    return [path.read_bytes() for path in paths if path.is_file() and path.stat().st_size <= LARGEST_SAMPLE]


def set_limits():
    def too_slow(*_):
        raise TooSlow(f"over {SLOWEST_CASE} s")

    signal.signal(signal.SIGPROF, too_slow)
    resource.setrlimit(resource.RLIMIT_DATA, (SPARE_MEMORY, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    faulthandler.enable()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suffixes", nargs="+", metavar="SUFFIX")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--samples", type=Path, help="a folder whose small files are mutated too")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="where failures are saved (default: a new temporary folder)")
    arguments = parser.parse_args()
    out = arguments.out or Path(mkdtemp(prefix="plantcept-fuzz-"))
    out.mkdir(parents=True, exist_ok=True)
    print(f"cases go to {out}", flush=True)
    write_companions(out)
    set_limits()

    failed = 0
    for suffix in ("." + given.lstrip(".").lower() for given in arguments.suffixes):
        seeds = generated_seeds(suffix) + samples_in(arguments.samples, suffix)
        if not seeds:
            parser.error(f"no seed file for {suffix}; give --samples")
        outcomes = fuzz(suffix, seeds, out, arguments.seconds, arguments.seed)
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
        print(f"{suffix}: {outcomes.total()} cases from {len(seeds)} seeds: {counts}", flush=True)
        failed += outcomes["failed"]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
