"""Why a URL gave no page, and what is wrong with a site: stored as codes, shown as sentences."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum, auto
from http.client import responses

CRAWLS_HELD = 3
"""A withdrawal that outlasts this many crawls is accepted: the pages may have been made private."""


class Code(StrEnum):
    """The database holds these names, so renaming one needs a migration."""

    NONE = ""
    # The URL was not fetched.
    OUTSIDE = auto()
    EXCLUDED = auto()
    NOT_INCLUDED = auto()
    FILE_EXTENSION = auto()
    REPEATING_PATH = auto()
    DEPTH_LIMIT = auto()
    PAGE_LIMIT = auto()
    REDIRECT_LIMIT = auto()
    DISALLOWED = auto()
    OTHER_HOST = auto()
    # The request failed.
    REQUEST_FAILED = auto()
    CERTIFICATE = auto()
    TIMEOUT = auto()
    LONG_PAUSE = auto()
    UNASKED_304 = auto()
    STOPPED = auto()
    # The response holds no page of its own.
    STATUS = auto()
    REDIRECT = auto()
    BAD_REDIRECT = auto()
    SELF_REDIRECT = auto()
    REDIRECT_LOOP = auto()
    TOO_LARGE = auto()
    CONTENT_ENCODING = auto()
    MEDIA_TYPE = auto()
    UNREADABLE = auto()
    NOT_TEXT = auto()
    BAD_SITEMAP = auto()
    NO_TEXT = auto()
    NEEDS_SCRIPT = auto()
    SOFT_404 = auto()
    NOINDEX = auto()
    CANONICAL = auto()
    SAME_TEXT = auto()
    HALF_SAVED = auto()
    # The detail is another reason's code, a space, and its detail.
    IN_ROBOTS_TXT = auto()
    IN_SITEMAP = auto()


_CLAUSES = {
    Code.NONE: "",
    Code.OUTSIDE: "it is outside the sites that are crawled",
    Code.EXCLUDED: "it matches the exclude pattern {}",
    Code.NOT_INCLUDED: "it matches no include pattern",
    Code.FILE_EXTENSION: "by its name, it is no kind of file that is read",
    Code.REPEATING_PATH: "its path repeats itself, as an endless chain of links does",
    Code.DEPTH_LIMIT: "it is more links away than crawl_max_depth allows",
    Code.PAGE_LIMIT: "its site has reached crawl_max_pages",
    Code.REDIRECT_LIMIT: "it is more than {} redirects away",
    Code.DISALLOWED: "robots.txt bars it",
    Code.OTHER_HOST: "it is on another host",
    Code.REQUEST_FAILED: "the request failed ({})",
    Code.CERTIFICATE: "its certificate is not trusted ({}); a private authority belongs in the "
    "system's trust store or in SSL_CERT_FILE",
    Code.TIMEOUT: "it took more than {} seconds",
    Code.LONG_PAUSE: "it answered {} and asked for a long pause",
    Code.UNASKED_304: "it answered 304 Not Modified to a first request",
    Code.STOPPED: "the crawl was stopped",
    Code.STATUS: "it answered {}",
    Code.REDIRECT: "it redirects to {}",
    Code.BAD_REDIRECT: "it redirects to something that is not a web page",
    Code.SELF_REDIRECT: "it redirects to itself",
    Code.REDIRECT_LOOP: "it redirects in a circle",
    Code.TOO_LARGE: "it is larger than the limit of {} MB",
    Code.CONTENT_ENCODING: "it is sent in a coding that cannot be read, {}",
    Code.MEDIA_TYPE: "it is {}, which is not read",
    Code.UNREADABLE: "{}",  # the document reader's own error
    Code.NOT_TEXT: "it is not text",
    Code.BAD_SITEMAP: "it cannot be read as a sitemap ({})",
    Code.NO_TEXT: "it has no text",
    Code.NEEDS_SCRIPT: "its text seems to come from JavaScript, which is not run",
    Code.SOFT_404: "it answered 200 with the site's page for what is not found",
    Code.NOINDEX: "it is marked noindex",
    Code.CANONICAL: "it names {} as its canonical URL",
    Code.SAME_TEXT: "it has the same text as {}",
    Code.HALF_SAVED: "a crawl stopped while it was being indexed",
    Code.IN_ROBOTS_TXT: "for robots.txt, {}",
    Code.IN_SITEMAP: "as a sitemap, {}",
}


@dataclass(frozen=True, slots=True)
class Reason:
    """As a string, it is a clause about a URL. `NO_REASON` is false."""

    code: Code = Code.NONE
    detail: str = ""

    def within(self, file: Code) -> "Reason":
        """This reason, said of robots.txt or of a sitemap."""
        return Reason(file, f"{self.code} {self.detail}")

    def __bool__(self) -> bool:
        return self.code != Code.NONE

    def __str__(self) -> str:
        detail = self.detail
        if self.code in (Code.IN_ROBOTS_TXT, Code.IN_SITEMAP):
            code, _, detail = detail.partition(" ")
            detail = str(Reason(Code(code), detail))
        elif self.code in (Code.STATUS, Code.LONG_PAUSE):
            detail = f"{detail} {responses.get(int(detail), '')}".strip()
        elif self.code == Code.MEDIA_TYPE:
            detail = detail or "of no known type"
        return _CLAUSES[self.code].format(detail)


NO_REASON = Reason()


class ProblemKind(StrEnum):
    # The site's pages are out of date.
    DEAD = auto()
    HELD_WITHDRAWAL = auto()
    HELD_NOTICE = auto()
    # These are only warnings.
    NO_PAGES = auto()
    SOME_FAILED = auto()
    NEEDS_SCRIPT = auto()
    PAGE_LIMIT = auto()
    DEPTH_LIMIT = auto()


_HELD = (
    "The last crawl of {url} is held: {affected:,} of {pages:,} pages %s. The old pages stay in "
    "the index. If the change is meant, run `goalsearch crawl --accept {url}`"
)
_PAST_LIMIT = "{url} goes on past %s. Raise it, or exclude what is endless."
_SENTENCES = {
    ProblemKind.DEAD: "{url} could not be crawled{since}: {cause}. "
    "Its pages ({pages:,}) stay in the index.",
    ProblemKind.HELD_WITHDRAWAL: _HELD % "are gone, barred or redirected"
    + f", or wait: it is accepted once {CRAWLS_HELD + 1} crawls in a row have found it.",
    ProblemKind.HELD_NOTICE: _HELD % "now show much the same text" + ".",
    ProblemKind.NO_PAGES: "{url} gave no pages: {cause}. "
    "If that is the wrong URL, run `goalsearch crawl --forget {url}`.",
    ProblemKind.SOME_FAILED: "Some URLs of {url} failed ({affected:,}). Their pages stay. "
    "`goalsearch crawl --skipped {url}` lists the reasons.",
    ProblemKind.NEEDS_SCRIPT: "Some pages of {url} have no text without JavaScript ({affected:,}). "
    "Render them on the server, or add their text from a file. `goalsearch crawl --skipped {url}` "
    "lists them.",
    ProblemKind.PAGE_LIMIT: _PAST_LIMIT % "crawl_max_pages",
    ProblemKind.DEPTH_LIMIT: _PAST_LIMIT % "crawl_max_depth",
}


@dataclass(frozen=True)
class SiteProblem:
    """What a site's last crawl found wrong. As a string, it is advice for the operator."""

    url: str
    kind: ProblemKind
    cause: Reason = NO_REASON
    pages: int = 0
    """How many the site has in the index."""
    affected: int = 0
    """How many pages are held, or how many URLs a warning is about."""
    crawls: int = 1
    """How many crawls in a row were held for this kind of change."""
    since: int | None = None
    """When a dead site was last crawled."""

    @property
    def is_hold(self) -> bool:
        return self.kind in (ProblemKind.HELD_WITHDRAWAL, ProblemKind.HELD_NOTICE)

    @property
    def is_fault(self) -> bool:
        """Whether the crawl failed to bring the site's pages up to date."""
        return self.is_hold or self.kind == ProblemKind.DEAD

    def __str__(self) -> str:
        never_worked = self.kind == ProblemKind.DEAD and not self.pages
        since = f" since {datetime.fromtimestamp(self.since, UTC):%Y-%m-%d}" if self.since else ""
        sentence = _SENTENCES[ProblemKind.NO_PAGES if never_worked else self.kind]
        return sentence.format_map(vars(self) | {"since": since})
