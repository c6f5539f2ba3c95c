"""Telling the operator how far a command has come."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(doing: str, total: int | None, unit: str) -> "tqdm[Any]":
    """A bar on standard error. It is silent where that is not a terminal."""
    from tqdm import tqdm

    return tqdm(
        desc=doing, total=total, unit=unit, unit_scale=unit == "B", leave=False, disable=None
    )


def counted(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
