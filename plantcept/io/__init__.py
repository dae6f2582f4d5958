"""Reads scans from files and writes them back."""

from plantcept.io.class_fields import class_field
from plantcept.io.ply import was_written_here
from plantcept.io.reading import SUFFIXES, read
from plantcept.io.writing import write

__all__ = ["SUFFIXES", "class_field", "read", "was_written_here", "write"]
