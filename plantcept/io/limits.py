"""The largest scan that is read."""

from plantcept.errors import PlantceptError

MOST_POINTS = 250_000_000  # 6 GB of coordinates alone


def check_size(points: int) -> None:
    """Readers call this with a header's count, or an estimate, before they allocate anything."""
    if points > MOST_POINTS:
        raise PlantceptError(f"has about {points:,} points, and the limit is {MOST_POINTS:,}; thin it or split it")
