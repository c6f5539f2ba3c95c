"""What the crawler knows about each URL that it has met."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

Links = Mapping[str, str]
"""Canonical URLs, each with its link's text if that says something about the page."""


class Outcome(StrEnum):
    PAGE = "page"
    DUPLICATE = "duplicate"
    """The same page as its `target`."""
    REDIRECT = "redirect"
    MISSING = "missing"
    """No page came. A broken server can look like this too."""
    WITHDRAWN = "withdrawn"
    """The site or the operator says that it is not to be found."""
    SKIPPED = "skipped"
    """It was not fetched."""


@dataclass(frozen=True, slots=True)
class Record:
    url: str
    site: str
    """The site that it belongs to or, if none, the one that links to it."""
    round: int = 0
    """The crawl of that site which met it last."""
    depth: int = 0
    source: str = ""
    """The page that led to it."""
    outcome: Outcome = Outcome.SKIPPED
    reason: str = ""
    failure: str = ""
    """Why the last attempt failed. The rest then tells of the attempt before."""
    target: str = ""
    etag: str = ""
    modified: str = ""
    digest: str = ""
    """Of its text. A duplicate has one only if its text is what makes it a duplicate."""
    anchors: str = ""
    """The digest of the anchor texts that it was indexed with."""
    indexed: bool = False
    """The crawler has put it in the index and not yet taken it out."""

    def stands_for(self, duplicate: "Record") -> bool:
        return self.outcome == Outcome.PAGE and duplicate.digest in ("", self.digest)

    @property
    def explanation(self) -> str:
        if self.failure:
            return f"{self.failure}; its page stays in the index" if self.indexed else self.failure
        if self.outcome == Outcome.PAGE:
            return "it is in the index" if self.indexed else "its crawl is unfinished or held"
        return f"{self.reason}; its page stays for now" if self.indexed else self.reason
