"""Whether this process is plantcept's own, or another program's, whose settings are not ours to change."""

_is_claimed = False


def claim() -> None:
    """For the command line and our workers."""
    global _is_claimed
    _is_claimed = True


def is_claimed() -> bool:
    return _is_claimed
