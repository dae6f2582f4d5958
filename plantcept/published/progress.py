"""A progress bar in bytes."""

from tqdm import tqdm

from plantcept.console import is_quiet


def byte_bar(name: str, total: int | None, done: int = 0) -> tqdm:
    return tqdm(
        desc=name, total=total, initial=done, unit="B", unit_scale=True, leave=False, disable=is_quiet() or None
    )
