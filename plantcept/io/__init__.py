"""Reads scans from files and writes them back."""

from plantcept.io.chunks import Chunks
from plantcept.io.class_fields import class_field
from plantcept.io.formats import OUTPUT_SUFFIXES, SUFFIXES, was_written_here
from plantcept.io.reading import read
from plantcept.io.writing import write

__all__ = ["OUTPUT_SUFFIXES", "SUFFIXES", "Chunks", "class_field", "read", "was_written_here", "write"]
