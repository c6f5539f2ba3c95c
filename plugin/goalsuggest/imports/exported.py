"""Reading our own export back, so that a round trip changes nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args
from urllib.parse import urljoin

import msgspec

from goalstore.tables import Row, from_cell
from goalsuggest.imports.export import FORMAT
from goalsuggest.imports.rows import RowReader
from goalsuggest.imports.summary import Fault, ImportSummary
from goalsuggest.imports.traffic import Entry, small_number
from goalsuggest.log import Origin, Search, mask
from goalsuggest.types import STRATEGIES, Intent, Kind
from goaltext import InputError
from goaltext.errors import other_format
from goaltext.urls import result_url

_ID = re.compile(r"[sv]([0-7][0-9a-f]{15})", re.IGNORECASE)
_SHOWN = msgspec.json.Decoder(tuple[tuple[str, Kind], ...])
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MAX_SHOWN = 1000
_MAX_TEXT = 10_000


class ExportReader(RowReader):
    """Rows that someone added to an export, without its marks, are read as any table's."""

    def entries(
        self, rows: Iterable[Row], summary: ImportSummary, seeds: dict[str, int]
    ) -> Iterator[Entry]:
        """The searches and clicks. Query counts go into `seeds`."""

        def read(row: Row) -> Entry | None:
            version = small_number(row.cells.get("goalsearch_format"))
            if version and version > FORMAT:
                raise InputError(other_format(summary.source, version, FORMAT))
            count = small_number(row.cells.get("count"))
            if count and not row.cells.get("time"):
                seeds[_text(row.cells.get("query", ""))] = count
                return None
            if "url" in row.cells:
                row.cells["url"] = from_cell(row.cells["url"])
            return self.entry(row)

        return filter(None, summary.take(rows, read))

    def search(self, cells: Mapping[str, str]) -> Search:
        if not _is_exported(cells):
            return super().search(cells)
        try:
            return self._exported(cells)
        except (KeyError, ValueError):
            raise Fault("a column that the export wrote has been changed or removed") from None

    def url(self, cells: Mapping[str, str]) -> str:
        """A host's result may be relative, or have a fragment."""
        if not _is_exported(cells):
            return super().url(cells)
        try:
            self.traffic.url(urljoin("https://host/", cells["url"]))  # the checks of any import
            return result_url(cells["url"])
        except (InputError, ValueError):
            raise Fault("the clicked URL is not a valid http or https URL") from None

    def _exported(self, cells: Mapping[str, str]) -> Search:
        shown = _SHOWN.decode(from_cell(cells["shown"]) or "[]")
        return Search(
            id=_number(cells["search_id"]),
            time=self.times.seconds(cells["time"]),
            visitor=_number(cells["visitor"]),
            query=_text(cells["query"]),
            scope=_text(cells["scope"]),
            origin=Origin[cells["origin"].upper()],
            hits=small_number(cells["hits"]),
            intent=_one_of(get_args(Intent), cells["intent"]),
            strategy=_one_of(STRATEGIES, cells["strategy"]),
            experiment=small_number(cells["experiment"]),
            shown=shown[:_MAX_SHOWN],
            parent=_number(cells["parent"]) if cells["parent"] else None,
        )


def _is_exported(cells: Mapping[str, str]) -> bool:
    return cells.get("visitor_hashed", "").lower() in ("true", "1")


def _number(cell: str) -> int:
    found = _ID.fullmatch(cell)
    if not found:
        raise ValueError(cell)
    return int(found[1], 16)


def _text(cell: str) -> str:
    if len(cell) > _MAX_TEXT or _UNSTORABLE.search(cell):
        raise Fault("its query is nothing that could have been typed")
    return mask(from_cell(cell))


def _one_of(choices: Sequence[str], cell: str) -> Any:
    return choices[choices.index(cell.lower())] if cell else None
