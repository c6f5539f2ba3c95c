"""The events that the log holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from goalsuggest.types import Arm, Intent, Kind
from goaltext import fingerprint

# A visitor who asks the same again within this time is still on the same search.
WINDOW_SECONDS = 1800
IDS_PER_WINDOW = 1 << 42


def search_id(time: int, visitor: int, query: str, scope: str = "") -> int:
    """The id of a search from 1970 to 2089, by its masked query and scope.

    It begins with the time, so that new searches sit together in an index.
    """
    window, second = divmod(time, WINDOW_SECONDS)
    rest = fingerprint(f"{second} {visitor} {query}\n{scope}")
    return window * IDS_PER_WINDOW + rest % IDS_PER_WINDOW


class Origin(IntEnum):
    """How a search came about. Only typed searches make a query hot or fit to show."""

    TYPED = 0
    SUGGESTION = 1
    COMPLETION = 2
    CORRECTION = 3


# Events are not frozen, since frozen ones are slow to make and an import makes millions.
@dataclass(slots=True)
class Search:
    """One visitor asking one query once. Paging, reloading and going back belong to it."""

    id: int
    time: int
    """Unix seconds."""
    visitor: int
    """A keyed hash, of 63 bits."""
    query: str
    """Folded and masked, without its scope."""
    scope: str = ""
    origin: Origin = Origin.TYPED
    hits: int | None = None
    """Pages that match every word. Imported searches may not say."""
    intent: Intent | None = None
    """By `goal`'s classifier whatever the strategy, so that strategies can be compared."""
    strategy: Arm | None = None
    experiment: int | None = None
    shown: Sequence[tuple[str, Kind]] = ()
    parent: int | None = None
    """The search whose suggestion was clicked to make this one."""
    first_host: str | None = None
    """That of the first result."""


@dataclass(slots=True)
class Click:
    """A visit to a result. Each page counts once in a search."""

    search: int
    time: int
    url: str
    position: int | None = None
    """The result's rank from 1, or 0 for the destination link."""
