"""What every index says when it is in trouble."""

from goaltext import StorageError
from goaltext.errors import other_format

REPAIR = "Run `goalsearch reindex`."


def future_format(place: str, found: int, known: int) -> StorageError:
    return StorageError(other_format(f"The index at {place}", found, known))


def other_language(built_for: str, wanted: str) -> str | None:
    if built_for == wanted:
        return None
    return f"The language is set to {wanted}, but the index was built for {built_for}. {REPAIR}"
