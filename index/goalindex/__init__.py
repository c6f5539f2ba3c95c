"""Pages in, hits out: an embedded index, and the same interface on OpenSearch."""

from typing import TYPE_CHECKING, Any

from goalindex.model import Found, Hit, Page, SearchIndex

if TYPE_CHECKING:
    from goalindex.embedded.index import Index

__all__ = ["Found", "Hit", "Index", "Page", "SearchIndex"]


def __getattr__(name: str) -> Any:
    # Index brings NumPy, which a command that only reads our settings need not wait for.
    if name == "Index":
        from goalindex.embedded.index import Index

        return Index
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
