"""Near-duplicates: twins such as /a and /a/, and soft 404s, which are error pages sent as 200."""

import re
from urllib.parse import unquote

from rapidfuzz import fuzz

from goalindex.pages import Page
from goaltext.urls import host_and_path

_ENDINGS = ("", "/", ".html", "/index.html", "/index.htm", "/index.php", "/default.aspx")
_COMPARED_CHARACTERS = 5000
_MIN_SIMILARITY = 85
_MAX_ERROR_CHARACTERS = 2000
_NUMBER = re.compile(r"\w*\d\w*")
_NOT_FOUND = re.compile(
    r"\b404\b|not (be )?found|n[o'’]t (seem to )?(find|exist)|no such|nicht gefunden|introuvable"
    r"|non trouvée|no (se ha )?encontrad|non trovata|niet gevonden|não encontrad|не найдена"
    r"|不存在|找不到|未找到|見つかりません",
    re.IGNORECASE,
)


def twin_urls(url: str) -> list[str]:
    """The other URLs under which servers commonly offer the same page."""
    host, path = host_and_path(url)
    stem = min((path.removesuffix(ending) for ending in _ENDINGS), key=len)
    query = "".join(url.partition("?")[1:])
    twins = (f"{s}://{host}{stem}{ending}{query}" for s in ("https", "http") for ending in _ENDINGS)
    return [twin for twin in twins if twin != url]


def is_near_duplicate(one: Page, other: Page) -> bool:
    """Whether they are the same but for a time, a counter, or the quoting of their own URLs."""
    titles = {_without_path(page.title, page) for page in (one, other)}
    if one.title != other.title and len(titles) > 1:
        return False
    starts = (_without_path(page.body[:_COMPARED_CHARACTERS], page) for page in (one, other))
    return fuzz.ratio(*(_NUMBER.sub("0", start) for start in starts)) >= _MIN_SIMILARITY


def says_not_found(page: Page) -> bool:
    text = f"{page.title} {page.body[:300]}"
    return len(page.body) < _MAX_ERROR_CHARACTERS and bool(_NOT_FOUND.search(text))


def quotes_its_path(page: Page) -> bool:
    """Whether a short page has its own path in its body but not its title, as error pages do."""
    if len(page.body) >= _MAX_ERROR_CHARACTERS or _without_path(page.title, page) != page.title:
        return False
    return _without_path(page.body, page) != page.body


def _without_path(text: str, page: Page) -> str:
    """`text` without the page's own path, and the query after that."""
    path = host_and_path(page.url)[1].rstrip("/")
    if not path:
        return text
    spellings = "|".join(re.escape(spelling) for spelling in (path, unquote(path)))
    return re.sub(rf"(?:{spellings})/?(?:\?\S*)?(?![\w/-])", "", text)
