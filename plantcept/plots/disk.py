"""Keeps a field that is larger than memory on disk, as a file for each square cell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from plantcept.cloud import Cloud
from plantcept.data.valid_points import as_surface
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import identified, read_input
from plantcept.experiment.options import ScanOptions
from plantcept.interfaces import Scan
from plantcept.io import Chunks
from plantcept.io.formats import has_chunks
from plantcept.ops.cells import cells_of, rows_by_label
from plantcept.plots.field import Field, FieldInMemory, Window, arrays_of, with_arrays
from plantcept.splats import is_splats

_LARGEST_IN_MEMORY = 80_000_000  # bytes of a file: up to 4 million points
_PLANT_ALLOWANCE = 5  # times as many
_LAZ_PACKING = 5
_CELL_POINTS = 100_000


class FieldOnDisk(Field):
    def __init__(self, sample: Cloud, count: int, chunks: Iterable[Cloud], folder: Path) -> None:
        super().__init__(sample, count)
        self._folder, self._side = folder, self.side_holding(_CELL_POINTS)
        self._record = np.dtype([("", np.int64), *(("", each.dtype, each.shape[1:]) for each in arrays_of(sample))])
        self._unshelved = chunks  # until some are asked for, which a single plant never is

    def parts(self, low: np.ndarray, high: np.ndarray) -> Iterator[Window]:
        chunks, self._unshelved, start = self._unshelved, (), 0
        for chunk in chunks:
            self._shelve(chunk, start)
            start += len(chunk)
        first, last = np.floor(np.array([low, high]) / self._side).astype(int)
        for path in filter(Path.exists, map(self._path, product(*map(range, first, last + 1)))):
            records = np.fromfile(path, self._record)
            upright = self.upright(np.ascontiguousarray(records["f1"]))
            records = records.take(inside := self._rows_within(upright, low, high))
            rows, *arrays = (records[name] for name in self._record.names or ())
            yield Window(rows, with_arrays(self.like, arrays), upright.take(inside, axis=0))

    def _shelve(self, chunk: Cloud, start: int) -> None:
        upright = self.upright(chunk.coord)
        rows = self._rows_within(upright, -np.inf, np.inf)
        if len(rows) == 0:
            return
        records = np.empty(len(chunk), self._record)
        for name, values in zip(
            self._record.names or (), [start + np.arange(len(chunk)), *arrays_of(chunk)], strict=True
        ):
            records[name] = values
        for own in rows_by_label(cells_of(upright[rows, :2], self._side)):
            with self._path(np.floor(upright[rows[own[0]], :2] / self._side).astype(int)).open("ab") as file:
                file.write(records.take(rows[own]).data)

    def _path(self, cell: Iterable[int]) -> Path:
        return self._folder / "_".join(map(str, cell))


def is_large(scan: Scan, may_be_one_plant: bool = False) -> bool:
    """Whether a scan is read in chunks. One plant would then have to be read again, whole."""
    assert scan.path is not None
    packing = _LAZ_PACKING if scan.path.suffix.lower() == ".laz" else 1
    most = _LARGEST_IN_MEMORY * (_PLANT_ALLOWANCE if may_be_one_plant else 1)
    return scan.path.is_file() and has_chunks(scan.path) and scan.path.stat().st_size * packing > most


@contextmanager
def open_field(scan: Scan, out: Path, options: ScanOptions) -> Iterator[Field]:
    """A large scan's cells lie in `out` while they are needed, since the temporary folder is often in memory."""
    assert scan.path is not None
    chunks = Chunks(scan.path, labels=options.labels, unit=options.unit, up=options.up) if is_large(scan) else None
    if chunks is None or is_splats(chunks.sample):
        yield FieldInMemory(as_surface(read_input(scan, options)))
        return
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".cells-", dir=out) as folder:
            yield FieldOnDisk(as_surface(identified(chunks.sample, scan)), chunks.count, chunks, Path(folder))
    except OSError as error:
        raise PlantceptError(f"{out} cannot hold the tiles of {scan.name}: {error.strerror}") from error
