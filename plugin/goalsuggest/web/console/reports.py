"""The pages that count the log: reports by period and site, and the experiment."""

import csv
import io
from functools import partial
from typing import NamedTuple

from flask import Response, abort, request
from flask.typing import ResponseReturnValue

from goalstore.tables import as_cell
from goalsuggest.reports.arms import measures_for, results_by_intent
from goalsuggest.reports.proposals import Proposal, propose_synonyms
from goalsuggest.reports.rollups import open_rollups
from goalsuggest.reports.traffic import EPOCH, REPORTS, Listing, Period
from goalsuggest.types import ARMS
from goalsuggest.web.console.base import Console, back_to, typed_date
from goaltext import InputError, Site

ROWS_ON_PAGE = 100
ROWS_IN_FILE = 100_000
DEFAULT_DAYS = 30


class ReportView(NamedTuple):
    """A report for the period and site that the request names."""

    period: Period
    site: Site | None
    listing: Listing
    is_behind: bool


def report(console: Console, name: str) -> ResponseReturnValue:
    today = console.now.date()
    presets = {f"{days} days": Period.ending(today, days) for days in (7, 30, 90)}
    page = partial(
        console.render,
        "report",
        name=name,
        reports=REPORTS,
        presets={"Today": Period(today, today), **presets, "All time": Period(EPOCH, today)},
        rows_in_file=ROWS_IN_FILE,
    )
    try:
        view = _view(console, name, ROWS_ON_PAGE)
    except InputError as error:  # the form stays, as it was filled in
        return page(error=error, period=Period.ending(today, DEFAULT_DAYS), site=_site()), 400
    proposals = _proposals(console, view) if name == "no-results" and console.tunes_results else ()
    return page(proposals=proposals, **view._asdict())


def _proposals(console: Console, view: ReportView) -> list[Proposal]:
    failing, rules = [str(row[0]) for row in view.listing.rows], console.suggester.rules.current()
    with console.suggester.database.reading() as connection:
        return propose_synonyms(connection, failing, view.period, rules)


def report_csv(console: Console, name: str) -> Response:
    period, _, listing, _ = _view(console, name, ROWS_IN_FILE)
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(heading.title for heading in listing.headings)
    writer.writerows(map(_cell, row) for row in listing.rows)
    disposition = f'attachment; filename="{name}_{period.first}_{period.last}.csv"'
    # Without its byte order mark, Excel takes UTF-8 for a local code page.
    content = file.getvalue().encode("utf-8-sig")
    return Response(content, mimetype="text/csv", headers={"Content-Disposition": disposition})


def _view(console: Console, name: str, limit: int) -> ReportView:
    if name not in REPORTS:
        abort(404)
    period, site = _period(console), _site()
    with open_rollups(console.suggester.database) as rollups:
        listing = REPORTS[name].make(rollups, period, site, limit)
        return ReportView(period, site, listing, rollups.is_behind)


def _site() -> Site | None:
    typed = request.args.get("site", "").strip()
    return Site(Site.parse(typed).host) if typed else None


def _period(console: Console) -> Period:
    first, last = (typed_date(request.args.get(end, "")) for end in ("from", "to"))
    last = max(last or console.now.date(), EPOCH)
    if first and first > last:
        raise InputError(f"The period starts on {first}, after its end on {last}.")
    return Period(first, last) if first else Period.ending(last, DEFAULT_DAYS)


def _cell(value: str | float) -> str | float:
    return as_cell(value) if isinstance(value, str) else round(value, 4)


def experiment(console: Console, error: InputError | None = None) -> str:
    experiments = console.suggester.experiments.all()
    wanted = request.args.get("id", type=int)
    chosen = next((each for each in experiments if wanted in (each.id, None)), None)
    with console.suggester.database.reading() as connection:
        found = results_by_intent(connection, chosen, console.now.timestamp()) if chosen else {}
    return console.render(
        "experiment",
        experiments=experiments,
        experiment=chosen,
        outcomes=found,
        arms=ARMS,
        measures=measures_for(chosen.shares if chosen else ()),
        error=error,
    )


def change_experiment(console: Console) -> ResponseReturnValue:
    experiments = console.suggester.experiments
    stopping = request.form["action"] == "stop"
    try:
        if stopping:
            experiments.stop(request.form.get("id", type=int))
        else:
            experiments.start({arm: _share(arm) for arm in ARMS})
    except InputError as error:
        return experiment(console, error), 400
    return back_to(".experiment", "stopped" if stopping else "started")


def _share(arm: str) -> int:
    try:
        return int(request.form.get(arm) or 0)
    except ValueError:
        raise InputError(f"The share for {arm} must be a whole number.") from None
