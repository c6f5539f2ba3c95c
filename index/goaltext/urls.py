"""The URL rule, by which a page has one address, and the `site:` scopes over those addresses."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from goaltext.errors import InputError

MAX_URL_LENGTH = 2048
FOLDER_PAGE = r"[^/]+//[^/]+/[^/]+/(index\.html?)?"
"""A top folder's own URL. It takes another page to make a section, or each post of a blog would."""

_PARTS = re.compile(r"(https?://)(?:[^/@]*@)?([a-z0-9_.-]+?|\[[0-9a-f:]+\])\.*(:\d+)?(/.*)?")
# An address that a browser would leave as it is. Most are, so a search need not load the parser.
_PLAIN = re.compile(
    r"https?://[a-z0-9][a-z0-9.-]*(:(?!(80|443)\b)([1-9]\d{0,3}|[1-5]\d{4}))?"
    r"(/(?!\.|%2[eE])[!-.0-\[\]-~]*)*",
    re.ASCII,
)
_IGNORED = re.compile("[\t\r\n]")
_TRACKING = re.compile(
    r"(utm_\w+|gclid|gbraid|wbraid|dclid|fbclid|msclkid|yclid|igshid|mc_[ce]id|_ga|_gl"
    r"|phpsessid|jsessionid)(=|$)",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")
_SCHEME = re.compile("^https?://", re.IGNORECASE)
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def canonical_url(url: str, base: str | None = None) -> str:
    """The one spelling of `url`: no fragment, credentials, default port or tracking parameters.

    With a `base`, `url` may be relative. It is read as browsers do, by the WHATWG standard.
    """
    # The query bypasses the parser, which would respell `'` and so part URLs from stored ones.
    written = _IGNORED.sub("", url.strip()).partition("#")[0] or (base or "").partition("#")[0]
    address, _, query = written.partition("?")
    try:
        parts = _PARTS.fullmatch(_parsed(_PATH_SESSION.sub("", address), base))
        pairs = [escaped(pair) for pair in query.split("&") if pair and not _TRACKING.match(pair)]
    except ValueError:
        parts = None
    if not parts:
        raise InputError(f"{url[:80]!r} is not a full http or https URL.")
    scheme, host, port, path = parts.groups("")
    address = f"{scheme}{host}{port}{escaped(path) or '/'}{'?' if pairs else ''}{'&'.join(pairs)}"
    if len(address) > MAX_URL_LENGTH:
        raise InputError(f"{url[:80]!r}… is longer than the limit of {MAX_URL_LENGTH} characters.")
    return address


def result_url(url: str) -> str:
    """A search result's URL as it is logged: with its fragment, and relative if it was so.

    A request's Host header and scheme cannot be trusted to complete it.
    """
    address, _, fragment = url.strip().partition(":~:")[0].partition("#")  # `:~:` quotes a query
    if _SCHEME.match(address):
        address = canonical_url(address)
    else:
        path, _, query = address.partition("?")
        path = _PATH_SESSION.sub("", path)
        kept = "&".join(pair for pair in query.split("&") if not _TRACKING.match(pair))
        address = f"{path}?{kept}" if kept else path
    address += f"#{fragment}" if fragment else ""
    if not 0 < len(address) <= MAX_URL_LENGTH or UNSTORABLE.search(address):
        raise InputError(f"{url[:80]!r} is not a valid URL.")
    return address


@lru_cache(maxsize=4096)
def readable_url(url: str) -> str:
    """As searchers are shown it: without its scheme, and unescaped."""
    return unquote(url.removeprefix("https://").removeprefix("http://").removesuffix("/") or url)


def host_and_path(url: str) -> tuple[str, str]:
    """The host, with any port, and the path of a canonical URL. A relative URL has neither."""
    host, slash, path = url.partition("://")[2].partition("/")
    return host, slash + path.partition("?")[0].partition("#")[0]


def matches(pattern: str, url: str) -> bool:
    """A pattern matches any part of a URL. `*` stands for anything, and a last `$` for its end."""
    return _compiled(pattern).match(unquote(url)) is not None


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    *parts, last = (re.escape(unquote(part)) for part in pattern.removesuffix("$").split("*"))
    firsts = "".join(f"(?>.*?{part})" for part in parts)  # atomic, so it never backtracks far
    return re.compile(f"{firsts}.*{last}" + (r"\Z" if pattern.endswith("$") else ""), re.DOTALL)


class Site(NamedTuple):
    """A host with its subdomains or, given a path, one section of them."""

    host: str
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `uni.example`, `UNI.example/library/` or `https://uni.example/`. Never fails."""
        bare = _SCHEME.sub("", text).lstrip("*.")
        try:
            host, path = host_and_path(canonical_url(f"https://{bare}"))
        except InputError:
            return cls(text.lower())
        return cls(host, path.rstrip("/"))

    def covers_host(self, host: str) -> bool:
        # A site named without a port covers every port.
        name = host if ":" in self.host else host.partition(":")[0]
        return name == self.host or name.endswith(f".{self.host}")

    def covers(self, url: str) -> bool:
        host, path = host_and_path(url)
        return self.covers_host(host) and f"{path}/".lower().startswith(f"{self.path}/".lower())

    def __str__(self) -> str:
        return self.host + self.path


@dataclass(frozen=True, slots=True)
class Scope:
    """Where a search looks: in any of `sites` (everywhere if none), and in none of `excluded`."""

    sites: tuple[Site, ...] = ()
    excluded: tuple[Site, ...] = ()

    def covers(self, url: str) -> bool:
        inside = not self.sites or any(site.covers(url) for site in self.sites)
        return inside and not any(site.covers(url) for site in self.excluded)

    def covers_site(self, site: Site) -> bool:
        return not self or self.covers(f"https://{site}/")

    def narrowed_by(self, site: Site) -> bool:
        """Whether `site` lies within this scope, and is not the whole of it."""
        return self.sites != (site,) and self.covers_site(site)

    def __bool__(self) -> bool:
        return bool(self.sites or self.excluded)

    def __str__(self) -> str:
        """The scope in query syntax."""
        inside = [f"site:{site}" for site in self.sites]
        return " ".join(inside + [f"-site:{site}" for site in self.excluded])


def _parsed(address: str, base: str | None) -> str:
    if _PLAIN.fullmatch(address):
        return address
    from ada_url import join_url, normalize_url

    return join_url(base.partition("?")[0], address) if base else normalize_url(address)


def escaped(part: str) -> str:
    """Percent-encode what must be, in upper case, and nothing that need not be."""

    def respell(escape: re.Match[str]) -> str:
        character = unquote(escape[0], "latin-1")
        return quote(character, safe="", encoding="latin-1")

    return quote(_ESCAPE.sub(respell, part), safe="%/:@!$&'()*+,;=?")
