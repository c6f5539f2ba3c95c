"""The Flask extension, which puts the plugin on any app's search."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from flask import Flask, Request, Response, current_app, g, request

from goalsuggest.console import create_console
from goalsuggest.jobs import Job, Scheduler
from goalsuggest.suggester import Suggester
from goalsuggest.types import Catalog
from goalsuggest.web import helpers
from goalsuggest.web.catalog import HostCatalog
from goalsuggest.web.failures import attempt
from goalsuggest.web.links import Links
from goalsuggest.web.settings import HostSettings, checked
from goalsuggest.web.shown import ShownSearch
from goalsuggest.web.tracker import Tracker
from goalsuggest.web.views import create_views, share
from goaltext import InputError, Query, parse


class GoalSuggest:
    """Logs an app's searches and clicks, learns from them, and suggests.

    `is_admin` opens the console to the current request, and keeps its searches out of the log.
    `visitor_id` names the current visitor, or returns None to go by their address.
    Settings come from the app's config, as GOALSUGGEST_<NAME>.
    """

    def __init__(
        self,
        app: Flask | None = None,
        *,
        catalog: Catalog | None = None,
        is_admin: Callable[[], bool] = lambda: False,
        visitor_id: Callable[[], object] = lambda: None,
    ) -> None:
        self._catalog, self._is_admin, self._visitor_id = catalog, is_admin, visitor_id
        if app is not None:
            self.init_app(app)

    def init_app(
        self,
        app: Flask,
        *,
        suggester: Suggester | None = None,
        jobs: Sequence[Job] = (),
        **console: Any,
    ) -> None:
        """`jobs` run beside the plugin's own. `console` goes to `create_console`."""
        config = app.config.get_namespace("GOALSUGGEST_")
        settings = HostSettings(**checked(HostSettings, config, "GOALSUGGEST_* in app.config"))
        catalog = None if self._catalog is None else HostCatalog(self._catalog)
        suggester = suggester or Suggester(
            settings.database_url or _default_database(app),
            catalog=catalog,
            settings=settings,
            site_refinements=settings.site_refinements or bool(catalog and catalog.counts_sites),
        )
        suggester.sightings.forget()  # this start may have mended them
        scheduler = Scheduler(
            suggester.database, [*suggester.jobs(), *jobs], upkeep=suggester.keep_current
        )
        tracker = Tracker(suggester, scheduler, settings, self._is_admin, self._visitor_id)
        admin = create_console(
            suggester,
            is_admin=tracker.opens_console,
            jobs=[job.name for job in jobs],
            site_name=settings.site_name,
            **console,
        )
        app.extensions["goalsuggest"] = tracker
        app.register_blueprint(create_views(tracker), url_prefix=tracker.prefix)
        app.register_blueprint(admin, url_prefix=f"{tracker.prefix}/admin")
        app.jinja_env.globals["goalsuggest"] = helpers
        if settings.scheduler:
            # Not at import: only a process that serves requests should run jobs.
            app.before_request(scheduler.start)

    @property
    def suggester(self) -> Suggester:
        """The current app's."""
        return _tracker().suggester

    def record(
        self,
        query: str | Query,
        hits: int | None = None,
        *,
        sites: Mapping[str, int] | None = None,
        results_url: str | None = None,
    ) -> ShownSearch:
        """Log this request's search, and prepare its suggestions and links. Never fails.

        `hits` is how many pages match, and `sites` how many of them each site has.
        Suggestions lead back to this request's URL, unless `results_url` names another.
        """
        tracker, current = _tracker(), request._get_current_object()  # type: ignore[attr-defined]
        page = results_url or _own_url(current, tracker.settings)
        links = Links(
            f"{page}{'&' if '?' in page else '?'}{tracker.settings.query_parameter}=",
            f"{current.script_root}{tracker.prefix}/click",
        )
        parsed = _parse_or_drop(query)
        shown = attempt(tracker.search, current, parsed, links, hits, sites)
        g.goalsuggest_search = shown = shown or ShownSearch(parsed, links=links)
        return shown

    def client(self) -> int:
        """A keyed hash of this request's address, as far as trusted proxies vouch for it."""
        tracker = _tracker()
        return tracker.suggester.keys.visitor_at(tracker.address(request))

    def share(self, response: Response) -> Response:
        """Let pages on the allowed origins read `response`, as they may read completions."""
        return share(response, _tracker().settings.allowed_origins)


def _tracker() -> Tracker:
    try:
        tracker: Tracker = current_app.extensions["goalsuggest"]
    except KeyError:
        raise RuntimeError("This app has no GoalSuggest. Call init_app(app) first.") from None
    return tracker


def _own_url(current: Request, settings: HostSettings) -> str:
    """This results page, with the parameters that another query should keep."""
    dropped = (settings.query_parameter, "via", *settings.paging_parameters)
    kept = urlencode([pair for pair in current.args.items(multi=True) if pair[0] not in dropped])
    return f"{quote(current.script_root + current.path)}?{kept}".removesuffix("?")


def _parse_or_drop(query: str | Query) -> Query:
    """A host may accept longer queries than we do. Those go without suggestions."""
    try:
        return parse(query)
    except InputError:
        return parse("")


def _default_database(app: Flask) -> str:
    folder = Path(app.instance_path, f"goalsuggest-{app.name}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return f"sqlite:///{folder / 'log.db'}"
