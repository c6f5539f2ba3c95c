"""Choosing the query to offer for a page: one that leads there, and that reads well here."""

from collections.abc import Iterator, Mapping

from goalsuggest.snapshot.snapshot import HOT
from goalsuggest.strategies.lenders import FOCUSED, TWIN, names_page
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.wording import (
    gist,
    is_bare_number,
    is_campaign_tag,
    misspells,
    narrows,
    spelling,
)
from goaltext import words

# A page's best few ways are read. Lesser ones count only if they are like the query.
_WAYS_READ = 4
_WAYS_IF_ALIKE = 32
_RIVAL_SPELLINGS = 8
# A query that is worded like the searcher's beats one that is this many times as common.
_RELATED_BONUS = 3
# Slips are rare. A spelling this many times commoner than another is the right one.
_FAR_COMMONER = 10


def ways_in(
    shortlist: Shortlist, page: int, alike: Mapping[int, float], sought: bool
) -> Iterator[int]:
    """The queries fit to offer for `page`, best first.

    A query that is worded unlike the searcher's must name the page, and the page must be on topic:
    `sought` by the query's own visitors, or the destination of its twin or a narrower form.
    """
    graph, texts, key = shortlist.snapshot.graph, shortlist.snapshot.queries, shortlist.query.key
    ways = [
        way
        for rank, way in enumerate(graph.ways_in[page][:_WAYS_IF_ALIKE].tolist())
        if way in alike or (rank < _WAYS_READ and way != shortlist.asked)
    ]
    related = {way for way in ways if way in alike or narrows(texts[way], key)}
    on_topic = sought or any(
        graph.focus(way) >= FOCUSED and (alike.get(way, 0) >= TWIN or narrows(texts[way], key))
        for way in related
    )
    intents = shortlist.snapshot.intents.goal

    def standing(way: int) -> tuple[bool, float]:
        trending_too = intents.item(way) == intents.item(shortlist.asked) == HOT
        return trending_too, graph.merit.item(way) * (_RELATED_BONUS if way in related else 1)

    if related:
        ways.sort(key=standing, reverse=True)
    for rank, way in enumerate(ways):
        if way not in related and not (on_topic and _names(shortlist, way, page)):
            if not rank:  # the lesser ways to such a page are no near misses
                shortlist.refuse(texts[way], "it is off topic")
        elif reads_well(shortlist, way):
            yield way


def reads_well(shortlist: Shortlist, query: int) -> bool:
    text = shortlist.snapshot.queries[query]
    if is_bare_number(text):
        return shortlist.refuse(text, "it is a bare number")
    if is_campaign_tag(text, underscores_suspect=shortlist.catalog is None):
        return shortlist.refuse(text, "it is a campaign tag")
    if _repeats(shortlist, query, text):
        return shortlist.refuse(text, "it is the query over again")
    if meant := _meant(shortlist, query, text):
        return shortlist.refuse(text, f"it is a misspelling of “{meant}”")
    return True


def _names(shortlist: Shortlist, query: int, page: int) -> bool:
    """Whether the query is about the page, and says what the page's other visitors say."""
    graph, texts = shortlist.snapshot.graph, shortlist.snapshot.queries
    edge = graph.best_edge[query]
    if graph.edges.visitors[edge] < shortlist.settings.min_visitors or graph.focus(query) < FOCUSED:
        return False
    if names_page(graph, query):
        return True
    commonest = graph.edges.query[graph.incoming[page][:3]].tolist()
    return any(narrows(texts[query], texts[other]) for other in commonest)


def _repeats(shortlist: Shortlist, query: int, text: str) -> bool:
    key, visitors = shortlist.query.key, shortlist.snapshot.graph.visitors
    if gist(text) == gist(key):
        return True
    # `border lands` is another search than `borderlands`, and worth mending if it is a slip.
    mends = visitors[query] >= _FAR_COMMONER * visitors[shortlist.asked]
    return spelling(text) == spelling(key) and not mends


def _meant(shortlist: Shortlist, query: int, text: str) -> str | None:
    """The commoner query for the same page that this one is a slip of, if there is one."""
    graph, texts = shortlist.snapshot.graph, shortlist.snapshot.queries
    page, visitors = graph.destination(query), graph.visitors.item(query)
    rivals = graph.edges.query[graph.incoming[page][:_RIVAL_SPELLINGS]]
    commoner = {
        texts[r]: count for r in rivals.tolist() if (count := graph.visitors.item(r)) > visitors
    }
    known_words = {word for rival in commoner for word in gist(rival)}
    for rival, count in commoner.items():
        # Other punctuation is no slip. Nor is a plural, unless it is far rarer.
        if gist(rival) == gist(text) and (
            count < _FAR_COMMONER * visitors or words(rival) == words(text)
        ):
            continue
        if misspells(text, rival, known_words):
            return rival
    return None
