"""`site:` refinements: for the sites that people click or, until they have, that have the hits."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache

from goalsuggest.model.snapshot import Snapshot
from goalsuggest.suggest.context import Context
from goaltext import Site
from goaltext.urls import host_and_path

_PAGES_READ = 10
# A site that gets less of the query's clicks than this is not where people are going.
_LEAST_SHARE = 0.15
_PAGES_SAMPLED = 200

_site = lru_cache(maxsize=4096)(Site.parse)


def refinements(context: Context, navigational: bool) -> Iterator[tuple[Site, str]]:
    """The sites to offer, best first, each with why. None leaves the results as they are."""
    if not context.site_refinements:
        return
    if context.sites is None and context.catalog is not None:
        context.sites = context.catalog.sites(context.query)
    query, hits = context.query, context.sites or {}
    if len(hits) == 1 or not (hits or navigational):
        return
    if context.snapshot.graph.eligible[context.asked]:
        sites = [
            (site, f"{share:.0%} of clicks go there") for site, share in _clicked(context, hits)
        ]
    else:
        sites = [
            (site, f"{count:,} hits are there") for site, count in Counter(hits).most_common(3)
        ]
    for name, source in sites:
        site = _site(name)
        # A site covers its subdomains and sections, and so perhaps all the hits.
        narrower = not hits or not all(site.covers(f"https://{other}/") for other in hits)
        if narrower and query.scope.narrowed_by(site):
            yield site, source


def _clicked(context: Context, hits: Mapping[str, int]) -> list[tuple[str, float]]:
    snapshot = context.snapshot
    total = snapshot.graph.weight.item(context.asked)
    shares: dict[str, float] = {}
    for page, weight in snapshot.graph.top_pages(context.asked, _PAGES_READ):
        url = snapshot.pages[page]
        site = _among(hits, url) if hits else _by_the_log(snapshot, url)
        if site and context.title(url) is not None:
            shares[site] = shares.get(site, 0) + weight / total
    ranked = sorted(shares.items(), key=lambda item: -item[1])
    return [(site, share) for site, share in ranked if share >= _LEAST_SHARE]


def _among(sites: Mapping[str, int], url: str) -> str | None:
    host = host_and_path(url)[0]
    sections = (site for site in sites if site.startswith(f"{host}/") and _site(site).covers(url))
    return max(sections, key=len, default=host if host in sites else None)


def _by_the_log(snapshot: Snapshot, url: str) -> str | None:
    """With no hits to go by: the host or, failing that, the section, if other pages lie outside."""
    host, path = host_and_path(url)
    section, slash, _ = path[1:].partition("/")
    step = len(snapshot.pages) // _PAGES_SAMPLED + 1
    for site in [host, f"{host}/{section}"] if slash else [host]:
        others = (snapshot.pages[page] for page in range(0, len(snapshot.pages), step))
        if any(other and not _site(site).covers(other) for other in others):
            return site
    return None
