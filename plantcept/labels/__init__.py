"""The `--labels` string, which says what the ids in a scan's label column mean."""

from plantcept.labels.columns import describe_column, suggest_labels
from plantcept.labels.meaning import IdRange, Labels, labelled_by_words
from plantcept.labels.parsing import parse_labels
from plantcept.labels.plots import GROUND, PLANT

__all__ = [
    "GROUND",
    "PLANT",
    "IdRange",
    "Labels",
    "describe_column",
    "labelled_by_words",
    "parse_labels",
    "suggest_labels",
]
