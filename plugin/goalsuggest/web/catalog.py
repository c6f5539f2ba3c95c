"""An adapter for a host's catalog, which may write a page's URL differently from the log."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from urllib.parse import unquote

from flask import has_request_context, request

from goalsuggest.types import Catalog
from goaltext import InputError, Query, canonical_url
from goaltext.urls import host_and_path, result_url


class HostCatalog(Catalog):
    """Asks about each form of a URL: imports and pins give it in full, and a host may use paths."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        # A host that implements `sites` has a search that understands `site:`.
        self.counts_sites = getattr(type(catalog), "sites", Catalog.sites) is not Catalog.sites

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        if url is None:
            return self._catalog.has_hits(query)
        return any(self._catalog.has_hits(query, form) for form in _url_forms(url))

    def title(self, url: str) -> str | None:
        titles = map(self._catalog.title, _url_forms(url))
        return next((title for title in titles if title is not None), None)

    def sites(self, query: Query) -> Mapping[str, int]:
        return self._catalog.sites(query)

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        return self._catalog.phrases(query, limit)

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        return self._catalog.completions(prefix, limit)

    def is_misspelt(self, query: Query, url: str | None = None) -> bool:
        return self._catalog.is_misspelt(query, url)

    def first_hits(self, query: Query) -> Sequence[str] | None:
        urls = self._catalog.first_hits(query)
        return urls and [form for url in urls for form in _url_forms(url)]

    def moved(self, url: str, /) -> str | None:
        return next(filter(None, map(self._catalog.moved, _url_forms(url))), None)

    def version(self) -> object:
        """The forms of a URL depend on the request's host, and so do the answers."""
        version = self._catalog.version()
        return None if version is None else (version, has_request_context() and request.host_url)


def boost_of(url: str, boosts: Mapping[str, float]) -> float:
    """A hit's boost, in whichever form the host writes its URL."""
    forms = _url_forms(url)
    with suppress(InputError):
        forms.append(result_url(url))
    return max(boosts.get(form, 0) for form in forms)


def _url_forms(url: str) -> list[str]:
    """As logged, unescaped, without its fragment, in full and, on this site, as a path."""
    forms = [url, unquote(url), url.partition("#")[0]]
    if has_request_context():
        with suppress(InputError):
            full = canonical_url(url, request.base_url)
            forms.append(full)
            if host_and_path(full)[0] == request.host.lower():
                forms.append(f"/{full.split('/', 3)[3]}")
    return list(dict.fromkeys(forms))
