"""Writes results as one HTML page that needs nothing else."""

from plantcept.report.previews import Preview, preview
from plantcept.report.scores import write_scores_report
from plantcept.report.traits import write_traits_report
from plantcept.report.worst import WorstScans

__all__ = ["Preview", "WorstScans", "preview", "write_scores_report", "write_traits_report"]
