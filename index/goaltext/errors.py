"""Errors that someone can act on. Each message names the place, the cause and the way out."""


class GoalsearchError(Exception):
    """The root of all our errors. Anything else that escapes is a bug."""


class InputError(GoalsearchError):
    """A query, file or setting cannot be used as it is. Nothing was changed."""


class StorageError(GoalsearchError):
    """Stored data is out of reach, locked, damaged, or from a later release."""


def other_format(what: object, found: object, known: int) -> str:
    """The message for stored data that another release wrote."""
    return f"{what} has format {found}, and this release reads format {known}. Upgrade Goalsearch."
