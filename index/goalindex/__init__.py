"""Pages in, hits out: an embedded index, and the same interface on OpenSearch."""

from importlib import import_module
from typing import TYPE_CHECKING

from goalindex.pages import Filters, Page, Section

if TYPE_CHECKING:
    from goalindex.embedded.index import Index
    from goalindex.index import SearchIndex
    from goalindex.search import Found, Hit
    from goalindex.tuning import Tuning

__all__ = ["Filters", "Found", "Hit", "Index", "Page", "SearchIndex", "Section", "Tuning"]


def __getattr__(name: str) -> object:
    # These bring NumPy and Whoosh, which reading a document or the settings need not wait for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"Index": "embedded.index", "SearchIndex": "index", "Tuning": "tuning"}.get(
        name, "search"
    )
    return getattr(import_module(f"goalindex.{module}"), name)
