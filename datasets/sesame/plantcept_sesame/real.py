"""The user's own sesame scans."""

from plantcept.published import OwnScans


class SesameScans(OwnScans):
    """Labelled as in the CAVF-PointNet++ paper."""

    default_labels = "stem=0,petiole=1,leaf=2"
    how_to_get = "This dataset is your own scans of sesame, labelled 0 for stem, 1 for petiole and 2 for leaf."
