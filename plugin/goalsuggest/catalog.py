"""All that the plugin knows of the search engine it sits on."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from goaltext import Query


class Catalog(Protocol):
    """Subclass this and write `has_hits` and `title`. The rest add day-one suggestions."""

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        """Whether some page in the query's scope, or the page at `url`, matches every word."""

    def title(self, url: str) -> str | None:
        """The page's title, or None if the page is gone."""

    def sites(self, query: Query) -> Mapping[str, int]:
        """The query's hits per host or section, under names that suit `site:`."""
        return {}

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        """Phrases that narrow `query` and have hits in its scope, best first, each with its URL."""
        return ()

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        """Phrases that complete `prefix` and have hits in its scope, best first."""
        return ()
