"""Reports by period and site, as a page and as CSV."""

import csv
import io
from typing import NamedTuple

from flask import Response, abort, request

from goalstore.tables import as_cell
from goalsuggest.console.context import Console, typed_date
from goalsuggest.reports.rollups import open_rollups
from goalsuggest.reports.traffic import EPOCH, REPORTS, Listing, Period
from goaltext import InputError, Site

ROWS_ON_PAGE = 100
ROWS_IN_FILE = 100_000
DEFAULT_DAYS = 30


class Answer(NamedTuple):
    period: Period
    site: Site | None
    listing: Listing
    is_behind: bool


def report(console: Console, name: str) -> str:
    answer = _answer(console, name, ROWS_ON_PAGE)
    today = console.now.date()
    presets = {f"{days} days": Period.ending(today, days) for days in (7, 30, 90)}
    return console.render(
        "report",
        name=name,
        reports=REPORTS,
        presets={"Today": Period(today, today), **presets, "All time": Period(EPOCH, today)},
        rows_in_file=ROWS_IN_FILE,
        **answer._asdict(),
    )


def report_csv(console: Console, name: str) -> Response:
    period, _, listing, _ = _answer(console, name, ROWS_IN_FILE)
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(heading.title for heading in listing.headings)
    writer.writerows(map(_cell, row) for row in listing.rows)
    disposition = f'attachment; filename="{name}_{period.first}_{period.last}.csv"'
    # Without its byte order mark, Excel takes UTF-8 for a local code page.
    content = file.getvalue().encode("utf-8-sig")
    return Response(content, mimetype="text/csv", headers={"Content-Disposition": disposition})


def _answer(console: Console, name: str, limit: int) -> Answer:
    if name not in REPORTS:
        abort(404)
    period, typed_site = _period(console), request.args.get("site", "").strip()
    site = Site(Site.parse(typed_site).host) if typed_site else None
    with open_rollups(console.suggester.database) as rollups:
        listing = REPORTS[name].make(rollups, period, site, limit)
        return Answer(period, site, listing, rollups.is_behind)


def _period(console: Console) -> Period:
    first, last = (typed_date(request.args.get(end, "")) for end in ("from", "to"))
    last = max(last or console.now.date(), EPOCH)
    if first and first > last:
        raise InputError(f"The period starts on {first}, after its end on {last}.")
    return Period(first, last) if first else Period.ending(last, DEFAULT_DAYS)


def _cell(value: str | float) -> str | float:
    return as_cell(value) if isinstance(value, str) else round(value, 4)
