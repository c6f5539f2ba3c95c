"""The first page: health, traffic, what is hot, and the scheduled jobs."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from flask import abort, request
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from goalstore.schema import batches
from goalsuggest.reports.rollups import open_rollups
from goalsuggest.reports.traffic import Daily, Period, daily
from goalsuggest.status import OWN_JOBS, status
from goalsuggest.web.console import formats
from goalsuggest.web.console.base import Console, back_to
from goalsuggest.web.console.formats import Chart, trend_chart
from goaltext import InputError, StorageError

SPANS = (7, 30, 90, 365)
DEFAULT_SPAN = 30
MAX_HOT = 60
HOT_CHARTS = 12

_SIMULATED = select(func.count()).where(batches.c.simulated)


@dataclass(frozen=True)
class TrafficSummary:
    period: Period
    counts: Daily
    is_behind: bool
    is_simulated: bool

    @property
    def searches(self) -> int:
        return int(self.counts.searches.sum())

    def searches_chart(self) -> Chart:
        return Chart(self._days(), self.counts.searches.tolist(), formats.count)

    def click_rate_chart(self) -> Chart:
        pairs = zip(self.counts.clicked, self.counts.searches, strict=True)
        rates = [clicked / searches if searches else None for clicked, searches in pairs]
        return Chart(self._days(), rates, partial(formats.share, digits=0), min_top=1)

    def _days(self) -> list[str]:
        return [formats.day(self.period.first + timedelta(n)) for n in range(len(self.period.days))]


def overview(console: Console) -> str:
    suggester = console.suggester
    span = request.args.get("days", type=int)
    span = span if span in SPANS else DEFAULT_SPAN
    state = status(suggester, console.jobs, console.problems(), console.checks, console.notes())
    traffic, histories, buttons, error = None, {}, [], None
    try:
        histories = {name: suggester.runs.history(name) for name in state.jobs}
        buttons = list(console.buttons()) if state.jobs else []
        traffic = _traffic(console, span) if state.jobs else None
    except StorageError as failure:  # the status must still be seen
        error = failure
    hot = suggester.hot(MAX_HOT)
    return console.render(
        "overview",
        status=state,
        error=error,
        histories=histories,
        host_buttons=buttons,
        traffic=traffic,
        span=span,
        spans=SPANS,
        hot=[(trend, trend_chart(trend)) for trend in hot[:HOT_CHARTS]],
        more_hot=hot[HOT_CHARTS:],
    )


def run_now(console: Console) -> ResponseReturnValue:
    job = request.form.get("job", "recompute")
    if job not in (*OWN_JOBS, *console.jobs):
        abort(404)
    console.suggester.runs.request(job)
    return back_to(".overview", "requested")


def press_button(console: Console) -> ResponseReturnValue:
    if not (action := console.buttons().get(request.form.get("name", ""))):
        raise InputError("That is no longer needed. The overview shows how things stand now.")
    action()
    return back_to(".overview", "pressed")


def _traffic(console: Console, span: int) -> TrafficSummary:
    period = Period.ending(console.now.date(), span)
    with open_rollups(console.suggester.database) as rollups:
        is_simulated = bool(rollups.connection.scalar(_SIMULATED))
        return TrafficSummary(period, daily(rollups, period.days), rollups.is_behind, is_simulated)
