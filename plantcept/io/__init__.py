"""Reads scans from files and writes them back."""

from plantcept.io.atomic import atomic_folder, atomic_write
from plantcept.io.chunks import Chunks
from plantcept.io.class_fields import class_field
from plantcept.io.formats import OUTPUT_SUFFIXES, SUFFIXES
from plantcept.io.organ_files import SPLATS_ENDING
from plantcept.io.outputs.authorship import was_written_here, written_as
from plantcept.io.outputs.replacing import check_replaceable, writing_outputs
from plantcept.io.ply.writer import write_ply
from plantcept.io.reading import read
from plantcept.io.table import Table
from plantcept.io.writing import write

__all__ = [
    "OUTPUT_SUFFIXES",
    "SPLATS_ENDING",
    "SUFFIXES",
    "Chunks",
    "Table",
    "atomic_folder",
    "atomic_write",
    "check_replaceable",
    "class_field",
    "read",
    "was_written_here",
    "write",
    "write_ply",
    "writing_outputs",
    "written_as",
]
