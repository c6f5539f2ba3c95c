"""What every index says when it is in trouble."""

from goaltext import StorageError

REPAIR = "Run `goalsearch reindex`."


def future_format(place: str, found: int, known: int) -> StorageError:
    return StorageError(
        f"The index at {place} has format {found}, and this release reads format {known}. "
        "Upgrade Goalsearch."
    )


def other_language(built_for: str, wanted: str) -> str | None:
    if built_for == wanted:
        return None
    return f"The language is set to {wanted}, but the index was built for {built_for}. {REPAIR}"
