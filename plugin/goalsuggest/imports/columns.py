"""The names that tables of searches give their columns."""

from collections.abc import Mapping

from goalstore.tables import Columns
from goalsuggest.imports.export import EXPORT_COLUMNS
from goaltext import InputError

# Best first. Case, spaces and punctuation do not matter.
_COMMON_NAMES = {
    "time": "time, timestamp, datetime, date and time, search time, query time, event time, "
    "searched at, created at, created, ts, zeit, zeitstempel, uhrzeit, heure, hora",
    "date": "date, search date, day, datum, fecha",
    "visitor": "visitor, visitor id, client id, user pseudo id, user, user id, anon id, uid, "
    "ip, ip address, client ip, remote addr, client, session, session id, besucher",
    "query": "user query, query, search query, search term, search terms, search phrase, "
    "search keyword, query text, keyword, keywords, term, q, search, top queries, queries, "
    "suchanfrage, suchbegriff, häufigste suchanfragen, requête, requêtes les plus fréquentes, "
    "consulta, consultas principales, query più frequenti, meest uitgevoerde zoekopdrachten, "
    "上位のクエリ, 热门查询",
    "url": "clicked url, click url, result url, url, clicked, click, link, destination, "
    "target url, page url, href, clicked page",
    "agent": "user agent, http user agent, ua, agent, event_attributes.browser",
    "position": "position, click position, rank, item rank, event_attributes.position.ordinal",
    "hits": "hits, results, result count, num results, total results, total hits",
    "count": "count, searches, search count, total searches, unique searches, "
    "total unique searches, frequency, event count, anzahl, clicks, klicks, clics, clic, "
    "klikken, クリック数, 点击次数, impressions, impressionen, hits",
    # User Behavior Insights
    "query_id": "query_id",
    "action": "action_name",
    "object_url": "event_attributes.object.url, event_attributes.object.object_detail.url",
    "object_id": "event_attributes.object.object_id",
}
_NEEDED = [
    ("time", "visitor", "query"),
    ("date", "visitor", "query"),
    ("query", "count"),
    ("time", "query_id", "action"),
]


def log_columns(mapped: Mapping[str, str]) -> Columns:
    """The common names, overruled by the operator's."""
    if unknown := set(mapped) - set(_COMMON_NAMES):
        fields = ", ".join(_COMMON_NAMES)
        raise InputError(f"There is no field named {min(unknown)}. The fields are {fields}.")
    names = {name: [name] for name in EXPORT_COLUMNS}
    names |= {name: common.split(", ") for name, common in _COMMON_NAMES.items()}
    names |= {name: [column] for name, column in mapped.items()}
    return Columns(
        names,
        [(*needed, *mapped) for needed in _NEEDED],
        advice="A log needs time, visitor and query, and url for its clicks. "
        "Name other columns as in --column query=NAME.",
    )
