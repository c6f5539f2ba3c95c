"""An import from start to end: which format the file has, and one batch for all of it."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

from goalstore.database import batched
from goalstore.files import Part, read_parts
from goalstore.tables import HEAD_LINES, Columns, Table, read_tables, tables_in
from goalsuggest.imports.access import NO_REFERRERS, AccessReader
from goalsuggest.imports.deduplicator import Deduplicator
from goalsuggest.imports.export import EXPORT_COLUMNS, ExportReader
from goalsuggest.imports.normaliser import ImportOptions, Normaliser, RowEvents
from goalsuggest.imports.requests import Format, format_of
from goalsuggest.imports.summary import ImportSummary
from goalsuggest.imports.tables import RowReader, read_counts, time_of
from goalsuggest.imports.times import Times
from goalsuggest.imports.ubi import UbiReader, is_ubi
from goalsuggest.log import Batch, EventLog, Keys
from goaltext import InputError
from goaltext.units import DAY

# What to try if a file has no clicks. Each format has its own advice.
_NAME_THE_COLUMN = (
    "If a column holds the clicked pages, import the file again with --column url=NAME."
)
_IMPORT_EVENTS = "Import the events too."

# The column names for each field, best first. Case, spaces and punctuation do not matter.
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
    "上位のクエリ, 热门查询, terme de recherche, término de búsqueda, label",
    "url": "clicked url, click url, result url, url, clicked, click, link, destination, "
    "target url, page url, href, clicked page",
    "agent": "user agent, http user agent, ua, agent, event_attributes.browser",
    "position": "position, click position, rank, item rank, event_attributes.position.ordinal, "
    "event_attributes.position.ordinal.index",
    "hits": "hits, results, result count, num results, total results, total hits",
    "count": "count, searches, search count, total searches, unique searches, "
    "total unique searches, frequency, event count, ereignisanzahl, nombre d'événements, "
    "número de eventos, nb visits, anzahl, clicks, klicks, clics, clic, "
    "klikken, クリック数, 点击次数, impressions, impressionen, hits",
    # User Behavior Insights
    "query_id": "query_id",
    "user_query": "user_query",
    "action": "action_name",
    "object_url": "event_attributes.object.url, event_attributes.object.object_detail.url",
    "object_id": "event_attributes.object.object_id",
}
_NEEDED = [
    ("time", "visitor", "query"),
    ("date", "visitor", "query"),
    ("query", "count"),
    ("time", "action"),
    ("time", "query", "query_id"),
]


def import_log(log: EventLog, keys: Keys, path: str | Path, **options: Any) -> ImportSummary:
    """Add what the file holds and the log lacks: all of it or, after an error, nothing.

    The options are the fields of `ImportOptions`.
    """
    return _Import(log, keys, Path(path), ImportOptions(**options)).run()


class _Import:
    def __init__(self, log: EventLog, keys: Keys, path: Path, options: ImportOptions) -> None:
        self._log, self._path, self._options = log, path, options
        self._columns = _columns(options.columns)
        self._normaliser = Normaliser(keys, options)
        self._times = Times(options, all_times=self._all_times)
        self._rows = RowReader(self._normaliser, self._times)
        self._key_id: str | None = keys.visitor_key_id
        self._deduplicator = Deduplicator(log.database, keys.visitor_key_id)
        self._summary = ImportSummary(str(path))
        self._seeds: dict[str, int] = {}
        self._click_advice = _NAME_THE_COLUMN

    def run(self) -> ImportSummary:
        summary, options = self._summary, self._options
        with closing(read_parts(self._path, options.encoding, options.progress)) as parts:
            source, lines = next(parts, Part("", iter(())))
            head = list(islice(lines, HEAD_LINES))
            whole = chain([Part(source, chain(head, lines))], parts)
            if access_format := format_of(head):
                events = self._in_access_log(access_format, whole)
            else:
                events = self._in_tables(tables_in(self._path, whole, self._columns))
            with self._log.batch(ascii(self._path.name), visitor_key_id=self._key_id) as batch:
                self._write(batch, events)
                summary.check_understood()
        summary.searches, summary.clicks, summary.seeds = batch.searches, batch.clicks, batch.seeds
        self._note_age()
        return summary

    def _in_access_log(self, read: Format, parts: Iterator[Part]) -> Iterator[RowEvents]:
        self._summary.format, self._click_advice = "an access log", NO_REFERRERS
        reader = AccessReader(read, self._normaliser, self._deduplicator, self._options)
        lines = (line for part in parts for line in part.lines)
        return self._deduplicator.rekeyed(reader.events(lines, self._summary))

    def _in_tables(self, tables: Iterator[Table]) -> Iterator[RowEvents]:
        """The first table's columns choose the reader."""
        summary, first = self._summary, next(tables)
        rows = chain(first.rows, (row for table in tables for row in table.rows))
        has_searches = "visitor" in first.fields and first.fields & {"time", "date"}
        if "visitor_hashed" in first.fields:
            summary.format = "a Goalsearch export"
            self._key_id = None  # its visitors were hashed with some other key, or with several
            return ExportReader(self._normaliser, self._times).events(rows, summary, self._seeds)
        if is_ubi(first.fields, self._options.columns):
            summary.format, self._click_advice = "User Behavior Insights", _IMPORT_EVENTS
            events = UbiReader(self._rows, self._deduplicator).events(rows, summary)
        elif "count" in first.fields and not has_searches:
            summary.format = "query counts"
            self._seeds = read_counts(rows, self._normaliser, summary)
            return iter(())
        else:
            summary.format = "searches and clicks"
            events = summary.take(rows, self._rows.row_events)
        return self._deduplicator.rekeyed(events)

    def _write(self, batch: Batch, events: Iterator[RowEvents]) -> None:
        clicked = False
        for chunk in batched(events):
            searches = {search.id: search for search, _ in chunk}
            clicks = [click for _, click in chunk if click]
            batch.add(searches.values(), clicks)
            newest = max(search.time for search in searches.values())
            self._summary.newest = max(newest, self._summary.newest or 0)
            clicked |= bool(clicks)
        batch.add_seeds(self._seeds)
        if self._summary.newest and not (clicked or self._summary.malformed):
            no_clicks = "No clicks were found, and suggestions are learned from clicks."
            self._summary.notes.append(f"{no_clicks} {self._click_advice}")
        if unread := self._rows.unread_hits:
            self._summary.notes.append(f"Taken without hits, as that is no number: {unread:,}.")

    def _all_times(self) -> Iterator[str]:
        if self._path.is_file():  # a pipe cannot be read twice
            for table in read_tables(self._path, self._columns, self._options.encoding):
                yield from (time_of(row.cells) for row in table.rows)

    def _note_age(self) -> None:
        newest, weeks = self._summary.newest, self._options.window_weeks
        if newest is not None and newest < self._log.clock() - weeks * 7 * DAY:
            last = datetime.fromtimestamp(newest, UTC).date()
            self._summary.notes.append(
                f"This log ends on {last}, too old for today's suggestions, which look back "
                f"{weeks} weeks. To see what it would have given, run "
                f"`goalsearch replay --from {last - timedelta(days=14)} --to {last}`."
            )


def _columns(mapped: Mapping[str, str]) -> Columns:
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
        advice="A log needs time, visitor and query, and url for its clicks. Counts need query "
        "and count. Name other columns as in --column query=NAME --column count=NAME.",
    )
