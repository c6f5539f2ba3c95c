"""Query counts without clicks, such as a Search Console export. They only seed completions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from goalstore.tables import Row
from goalsuggest.imports.rows import cells_of
from goalsuggest.imports.summary import Fault, ImportSummary, Skip
from goalsuggest.imports.traffic import Traffic
from goalsuggest.log import is_masked

MIN_COUNT = 3

# A count is whole, so 1.886 and 1,886 are both in the thousands.
_COUNT = re.compile(r"(\d{1,3}(?:[,.'’ ]\d{3}){1,2}|\d{1,9})(?:[.,]00?)?")
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "insgesamt"}


def read_counts(rows: Iterable[Row], traffic: Traffic, summary: ImportSummary) -> dict[str, int]:
    """Rows for one query, such as one for each day or country, are added up."""

    def read(row: Row) -> tuple[str, int]:
        cells = cells_of(row)
        query, _ = traffic.query(cells.get("query", ""))
        count = _COUNT.fullmatch(unicodedata.normalize("NFKC", cells.get("count", "")))
        if not count:
            raise Fault("the count is not a whole number")
        if is_masked(query):
            raise Skip("the query holds personal data")
        return query, int(re.sub(r"\D", "", count[1]))

    counts = Counter[str]()
    for query, count in summary.take(rows, read):
        counts[query] += count
    for label in _TOTALS:
        if counts[label] >= counts.total() / 2:  # a row that sums the others
            del counts[label]
    common = {query: count for query, count in counts.items() if count >= MIN_COUNT}
    if rare := len(counts) - len(common):
        summary.notes.append(f"Queries left out for a count under {MIN_COUNT}: {rare:,}.")
    summary.notes.append("Counts only seed completions, for queries that have hits in the index.")
    return common
