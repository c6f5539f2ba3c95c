"""`goal`: the destination, and the best query for each other page that the searcher may want."""

import re
from collections import Counter
from collections.abc import Mapping

from goalsuggest.model.estimate import READ, LikelyPage, Relation
from goalsuggest.model.wording import is_bare_number, narrows, reads_alike, says_too, word_set
from goalsuggest.suggest import ranking
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.filters import FAR_COMMONER, typo_of, unfit
from goalsuggest.suggest.published import more_specific
from goalsuggest.suggest.view import View, memoized
from goalsuggest.types import Advice, Kind, Suggestion
from goaltext import Site
from goaltext.urls import FOLDER_PAGE, host_and_path

# A query in other words is on topic if its page is this likely, stray visitors aside.
ON_TOPIC_LIKELIHOOD = 0.1
# A broader query gives the topic if its trigram cosine with the query is this high.
TOPIC_SIMILARITY = 0.5
# A query leads to its top page unaided if that has so many times the clicks of the next.
CLEAR_LEAD = 1.5
# Phrases fill the list up to the first number and, once the query has clicks, the second.
_FILL_WHEN_NEW, _FILL_WHEN_KNOWN = 4, 2
_PAGES_SAMPLED = 200


def goal(context: Context) -> Advice:
    return _Goal(context).advice()


class _Goal:
    def __init__(self, context: Context) -> None:
        self.context, self.view, self.key = context, context.view, context.meant.key
        self.graph, self.text = self.view.snapshot.graph, self.view.snapshot.text
        sources, self.pages = ranking.likely(self.view, *context.keys)
        self.sources = {source.query: source for source in sources}
        self.intent = ranking.intent(self.view, *context.keys)
        required = [term.text for group in context.meant.required for term in group]
        self.required = word_set(" ".join(required))
        self.excluded = [word_set(term.text) for term in context.query.excluded]

    def advice(self) -> Advice:
        context, destination = self.context, None
        if self.intent != "other" and not ranking.no_destination(self.view, *context.keys):
            destination = context.destination(self.pages[0].url)
        has_clicks = any(page.share for page in self.pages)
        if has_clicks and context.site_refinements:
            self._offer_site()
        served = {page.url for page in self.pages if self._offer_page(page)}
        if has_clicks:
            self._offer_phrases(_FILL_WHEN_KNOWN - len(served), served | {self.pages[0].url})
        else:
            self._offer_phrases(_FILL_WHEN_NEW - len(served), served)
        return Advice(self.intent, context.suggestions, destination)

    def _offer_page(self, page: LikelyPage) -> bool:
        """Offer the best query for `page`, and say whether there was one."""
        if needless := self._needless(page):
            for query in self._queries_for(page)[:1] if self.context.explaining else ():
                self.context.refuse(self.text(query), needless)
            return False
        for query in self._queries_for(page):
            text = self.text(query)
            objection = self._repeats(query) or self._off_topic(query, page)
            if objection := objection or unfit(self.view, query):
                self.context.refuse(text, objection)
                continue
            kind: Kind = "trending" if self._is_trending(query) else "related"
            source = f"leads to {page.url}, {page.likelihood:.0%} likely"
            longer = self._appended(text, page)
            is_checked = longer != text and not self.context.query.scope
            if self.context.offer(Suggestion(longer, kind, source, text), checked=is_checked):
                return True
        return False

    def _is_trending(self, query: int) -> bool:
        """Whether it is hot or, if the searcher's query is, got most of its clicks lately."""
        edges, rows = self.graph.edges, self.graph.outgoing(query)
        is_new = (
            self.intent == "hot" and edges.recent_clicks[rows].sum() > edges.clicks[rows].sum() / 2
        )
        return bool(is_new) or self.view.snapshot.intent(query, "goal") == "hot"

    def _needless(self, page: LikelyPage) -> str | None:
        """Why no query should be offered for this page."""
        if page.likelihood < self.view.settings.min_likelihood:
            return f"its page is only {page.likelihood:.1%} likely"
        if self.context.room <= 0:
            return "better suggestions fill the list"
        if not self.context.page(page.url):
            return "its page lies outside this scope"
        if self._already_leads_to(page) and (
            self.context.sites or self.view.finds(self.context.meant, page.url)
        ):
            return "it leads where the query already leads"
        return None

    def _already_leads_to(self, page: LikelyPage) -> bool:
        """Not so for an ambiguous query, nor for a hot one with a new sense or wording."""
        graph, asked = self.graph, self.context.asked
        if self.context.corrected:
            return self.intent == "navigational" and page is self.pages[0]
        if graph.top_page.item(asked) not in page.ids or typo_of(self.view, asked):
            return False
        edges = graph.outgoing(asked)
        clicks = graph.edges.clicks[edges]
        if self.intent == "hot":
            if any(map(self._is_fresh_form, self._queries_for(page))):
                return False
            clicks = clicks - graph.edges.recent_clicks[edges]
        elif self.intent == "navigational" and page is self.pages[0]:
            return True
        by_page = dict(zip(graph.edges.page[edges].tolist(), clicks.tolist(), strict=True))
        on_top = by_page.pop(graph.top_page.item(asked), 0)
        return bool(on_top > CLEAR_LEAD * max(by_page.values(), default=0))

    def _is_fresh_form(self, query: int) -> bool:
        is_hot = self.intent == self.view.snapshot.intent(query, "goal") == "hot"
        return is_hot and narrows(self.text(query), self.key)

    def _queries_for(self, page: LikelyPage) -> list[int]:
        """Those that have it as their top page. The ones that are worded like the query first."""
        graph, sources = self.graph, self.sources
        queries = {q for number in page.ids for q in graph.queries_for[number][:READ].tolist()}
        queries.update([query for query in sources if graph.top_page.item(query) in page.ids])
        queries.discard(self.context.asked)

        def standing(query: int) -> tuple[bool, bool, float]:
            source = sources.get(query)
            is_best = source is not None and source.relation == "rewording"
            is_alike = source is not None or narrows(self.text(query), self.key)
            return (
                is_best or (is_alike and self._is_fresh_form(query)),
                is_alike,
                graph.merit(query),
            )

        return sorted(queries, key=standing, reverse=True) if len(queries) > 1 else [*queries]

    def _repeats(self, query: int) -> str | None:
        """Whether a query adds nothing to what the searcher typed, or has been offered."""
        context, text, key = self.context, self.text(query), self.key
        said, is_known = word_set(text), self.graph.eligible.item(context.asked)
        # `borderlands` mends `border lands`, unless that is as good a query.
        is_as_good = is_known and text != typo_of(self.view, context.asked)
        if said == self.required or (is_as_good and reads_alike(text, key)):
            return "it is the query over again"
        if is_as_good and narrows(key, text):
            return "it says less than the query"
        for other in [taken.logged_as for taken in context.suggestions if taken.logged_as]:
            one_word_apart = len(said ^ word_set(other)) == 1
            if reads_alike(text, other) or (
                one_word_apart and narrows(text, key) and narrows(other, key)
            ):
                return "it reads much like a better suggestion"
        return None

    def _off_topic(self, query: int, page: LikelyPage) -> str | None:
        """Whether a query would lead the searcher away from what they want."""
        text, relation = self.text(query), self._relation(query)
        if any(map(word_set(text).issuperset, self.excluded)):
            return "it has a word that the searcher excluded"
        if relation in ("rewording", "searched next") or narrows(text, self.key):
            return None
        if not self._is_focused(query):
            return "most of its visitors go to other pages"
        if (relation and (narrows(self.key, text) or self._is_topic(query))) or self._is_sibling(
            query
        ):
            return None
        # A few visitors reach a popular page after any query.
        is_popular = any(len(self.graph.incoming[number]) > READ for number in page.ids)
        strays = self.view.settings.min_visitors if is_popular else 1
        sought = page.likelihood * (1 - strays / max(page.visitors, strays))
        is_sought = page.share and sought >= ON_TOPIC_LIKELIHOOD
        return None if is_sought and self._names_page(query) else "it is off topic"

    def _relation(self, query: int) -> Relation | None:
        return self.sources[query].relation if query in self.sources else None

    def _is_sibling(self, query: int) -> bool:
        """Whether it narrows a similar query, as `halo reach` does `halo` for `halo 3`."""
        text = self.text(query)
        return any(map(self._is_topic, [s for s in self.sources if narrows(text, self.text(s))]))

    def _is_topic(self, query: int) -> bool:
        """With words dropped, what is left may be a stray word, or a mere category like `xbox`."""
        if len(word_set(self.text(query))) >= len(word_set(self.key)):
            return True
        is_category = self.graph.visitors[query] > FAR_COMMONER and not self._is_focused(query)
        return self.sources[query].similarity >= TOPIC_SIMILARITY and not is_category

    def _is_focused(self, query: int) -> bool:
        return bool(self.graph.focus.item(query) >= self.view.settings.navigational_share)

    def _names_page(self, query: int) -> bool:
        """Whether no other query brings its top page far more clicks."""
        graph = self.graph
        most = graph.edges.clicks.item(graph.incoming[graph.top_page.item(query)].item(0))
        return bool(most <= FAR_COMMONER * graph.clicked_searches.item(query))

    def _appended(self, text: str, page: LikelyPage) -> str:
        """The append rule, where the longer query repeats no word and still finds the page."""
        is_apart = not word_set(text) & word_set(self.key)
        if self.intent == "navigational" and self.view.catalog is not None and is_apart:
            longer = more_specific(self.key, text)
            return longer if self.view.finds(longer, page.url) else text
        return text

    def _offer_phrases(self, places: int, served: set[str]) -> None:
        """From the pages' titles and headings, each for a page that no suggestion serves."""
        context, places = self.context, min(places, self.context.room)
        if places <= 0 or self.view.catalog is None:
            return
        said = {word_set(self.key), *(word_set(taken.query) for taken in context.suggestions)}
        for text, url in self.view.catalog.phrases(context.meant, places + 2):
            is_new = url not in served and word_set(text) not in said and not is_bare_number(text)
            phrase = Suggestion(text, "related", f"a title or heading of {url}")
            if (
                places
                and is_new
                and says_too(text, self.key)
                and context.offer(phrase, checked=True)
            ):
                served, said, places = served | {url}, said | {word_set(text)}, places - 1

    def _offer_site(self) -> None:
        """The likeliest page's site, if most visitors want it and it has fewer of the hits."""
        context, catalog, hits = self.context, self.view.catalog, self.context.sites
        if hits is None and catalog is not None:
            hits = catalog.sites(context.meant)
        spread, wanted = hits or _logged_sites(self.view), []
        host = host_and_path(self.pages[0].url)[0].partition(":")[0]
        for name in spread if len(spread) > 1 else ():
            if not host.endswith(name.partition("/")[0].partition(":")[0]):
                continue
            site = Site.parse(name)
            share = min(sum(page.share for page in self.pages if site.covers(page.url)), 1)
            if share > self.view.settings.navigational_share:
                # A site covers its subdomains and sections.
                inside = sum(n for other, n in spread.items() if site.covers(f"https://{other}/"))
                if inside < share * sum(spread.values()) and context.query.scope.narrowed_by(site):
                    wanted.append((inside, share, site))
        if wanted:
            _, share, site = min(wanted)
            source = f"{share:.0%} of visitors go there"
            context.offer(Suggestion(context.meant.text, "site", source), site, checked=bool(hits))


@memoized
def _logged_sites(view: View) -> Mapping[str, int]:
    """With no hits to go by: the hosts of some clicked pages or, if there is one, its sections."""
    pages = view.snapshot.pages
    urls = (pages[page] for page in range(1, len(pages), len(pages) // _PAGES_SAMPLED + 1))
    places = [place for place in map(host_and_path, filter(None, urls)) if place[0]]
    hosts = Counter(host for host, _ in places)
    if len(hosts) > 1:
        return hosts
    return Counter(_section(host, path) for host, path in places)


def _section(host: str, path: str) -> str:
    """The host, with any top folder that the page lies below."""
    if re.fullmatch(FOLDER_PAGE, f"https://{host}{path}"):
        return host
    return host + "/".join(path.split("/")[:-1][:2])
