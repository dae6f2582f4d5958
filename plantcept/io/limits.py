"""The largest scan that is read."""

from plantcept.errors import PlantceptError

MOST_POINTS = 250_000_000  # 6 GB of coordinates alone
_HARMLESS_BYTES = 100_000_000
_TIGHTEST_PACKING = 500


def check_size(points: int) -> None:
    """Readers call this with a header's count, or an estimate, before they allocate anything."""
    if points > MOST_POINTS:
        raise PlantceptError(f"has about {points:,} points, and the limit is {MOST_POINTS:,}; thin it or split it")


def check_expansion(unpacked: int, packed: int) -> None:
    """Refuse a small file that would fill the memory. Measured points pack far less tightly than this allows."""
    if unpacked > max(_HARMLESS_BYTES, _TIGHTEST_PACKING * packed):
        raise PlantceptError(f"is damaged: its {packed:,} bytes claim to unpack to {unpacked:,}")
