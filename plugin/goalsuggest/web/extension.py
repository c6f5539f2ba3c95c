"""The Flask extension, with its public routes and template helpers."""

import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlencode

import msgspec
from flask import (
    Blueprint,
    Flask,
    Request,
    Response,
    abort,
    current_app,
    g,
    request,
    send_from_directory,
)
from markupsafe import Markup

import goaltheme
from goalsuggest.jobs import Job, Scheduler
from goalsuggest.suggest.ranking import reorder
from goalsuggest.suggester import Suggester
from goalsuggest.types import Catalog
from goalsuggest.web.catalog import HostCatalog, boost_of
from goalsuggest.web.console import create_console
from goalsuggest.web.failures import attempt
from goalsuggest.web.languages import Languages
from goalsuggest.web.links import Links, ShownSearch, form_query, read_click
from goalsuggest.web.settings import HostSettings, validate_settings
from goalsuggest.web.tracker import Hits, Tracker
from goaltext import InputError, Query, Site, parse
from goaltext.urls import readable_url

T = TypeVar("T")

STATIC_SECONDS = 3600

PageFinder = Callable[[Query], Sequence[Mapping[str, object]]]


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
        pages: PageFinder | None = None,
        **console: Any,
    ) -> None:
        """`jobs` run beside the plugin's own. `console` holds options of `Console`.

        `pages` finds the pages to list beneath the completions of what is being typed.
        """
        config = app.config.get_namespace("GOALSUGGEST_")
        values = validate_settings(HostSettings, config, "GOALSUGGEST_* in app.config")
        settings = HostSettings(**values)
        catalog = None if self._catalog is None else HostCatalog(self._catalog)
        suggester = suggester or Suggester(
            settings.database_url or _default_database(app),
            catalog=catalog,
            settings=settings,
            site_refinements=settings.site_refinements or bool(catalog and catalog.counts_sites),
        )
        suggester.alerts.forget()  # a restart may have mended their causes
        scheduler = Scheduler(
            suggester.database, [*suggester.jobs(), *jobs], upkeep=suggester.keep_current
        )
        languages = Languages(Path(app.root_path, "translations"), settings.interface_language)
        tracker = Tracker(
            suggester, scheduler, settings, languages, self._is_admin, self._visitor_id
        )
        admin = create_console(
            suggester,
            is_admin=tracker.may_use_console,
            jobs=[job.name for job in jobs],
            site_name=settings.site_name,
            **console,
        )
        app.extensions["goalsuggest"] = tracker
        app.register_blueprint(self._routes(tracker, pages), url_prefix=tracker.prefix)
        app.register_blueprint(admin, url_prefix=f"{tracker.prefix}/admin")
        app.jinja_env.globals["goalsuggest"] = TemplateHelpers(settings)
        if settings.scheduler:
            # Not at import: only a process that serves requests should run jobs.
            app.before_request(scheduler.start)

    @property
    def suggester(self) -> Suggester:
        """The current app's."""
        return _tracker().suggester

    @property
    def languages(self) -> Languages:
        """The current app's."""
        return _tracker().languages

    def boosts(self, query: str | Query, corrected: str | None = None) -> Mapping[str, float]:
        """What this visitor's search should add to its scores, in log odds, by URL. Never fails."""
        return attempt(_tracker().boosts, _request(), _parse_or_empty(query), corrected) or {}

    def reorder(
        self, query: str | Query, hits: Iterable[T], url: Callable[[T], str] = str
    ) -> list[T]:
        """`hits`, which come best first, with the likely pages lifted. `url` gives a hit's URL."""
        if not (boosts := self.boosts(query)):
            return list(hits)
        return reorder(hits, lambda hit: boost_of(url(hit), boosts))

    def record(
        self,
        query: str | Query,
        hits: int | None = None,
        *,
        sites: Mapping[str, int] | None = None,
        results_url: str | None = None,
        first: str | None = None,
        corrected: str | None = None,
    ) -> ShownSearch:
        """Log this request's search, and prepare its suggestions and links. Never fails.

        `hits` is how many pages match, and `sites` how many of them each site has.
        Suggestions lead back to this request's URL, unless `results_url` names another.
        `first` is the first hit's URL, and `corrected` the respelt query if the hits are for that.
        """
        tracker, current = _tracker(), _request()
        page = results_url or _own_url(current, tracker.settings)
        links = Links(
            f"{page}{'&' if '?' in page else '?'}{tracker.settings.query_parameter}=",
            f"{current.script_root}{tracker.prefix}/click",
        )
        parsed = _parse_or_empty(query)
        shown = attempt(tracker.search, current, parsed, links, Hits(hits, sites, first, corrected))
        g.goalsuggest_search = shown = shown or ShownSearch(parsed, links=links)
        return shown

    def address(self) -> str:
        """The client's address: the peer's, or the one that the trusted proxies forwarded."""
        return _tracker().address(_request())

    def client(self) -> int:
        """A keyed hash of the client's address."""
        return self.suggester.keys.visitor_at(self.address())

    def share(self, response: Response) -> Response:
        """Add the CORS headers that let pages on the allowed origins read `response`."""
        _tracker().origins.share(request, response)
        return response

    def shared(self, view: Callable[[], Response]) -> Callable[[], Response]:
        """Decorate a view to `share` its responses, and to answer browsers' preflights."""

        @wraps(view)
        def answer() -> Response:
            return self.share(Response(status=204) if request.method == "OPTIONS" else view())

        vars(answer).update(required_methods=["OPTIONS"], provide_automatic_options=False)
        return answer

    def _routes(self, tracker: Tracker, pages: PageFinder | None) -> Blueprint:
        routes = Blueprint("goalsuggest", __name__, template_folder=goaltheme.TEMPLATES)

        @routes.route("/static/<path:filename>", methods=["GET", "OPTIONS"])
        def static(filename: str) -> Response:
            """Any page may read these, as our scripts on other sites import and fetch the rest."""
            response = send_from_directory(goaltheme.STATIC, filename, max_age=STATIC_SECONDS)
            response.access_control_allow_origin = "*"
            response.headers["Access-Control-Allow-Headers"] = "*"
            return response

        @routes.get("/click")
        def click() -> Response:
            link = read_click(tracker.signer(), request.args)
            if link is None:
                abort(400, "This link was altered or cut short. Please search again.")
            attempt(tracker.log_click, request, link)
            url = quote(link.target, safe=string.punctuation)  # it may hold spaces or line breaks
            headers = {"Location": url, "Cache-Control": "no-store", "X-Robots-Tag": "noindex"}
            return Response(status=302, headers=headers)

        @routes.get("/api/complete")
        @self.shared
        def complete() -> Response:
            try:
                status, answer = 200, _complete(tracker.suggester, pages)
            except InputError as error:
                status, answer = 400, {"error": str(error)}
            headers = {"Cache-Control": "no-cache"}  # a block acts from the next request
            body = msgspec.json.encode(answer)
            return Response(body, status, headers, content_type="application/json")

        return routes


class TemplateHelpers:
    """What a host's templates call as `goalsuggest.NAME()`, once the view has recorded a search."""

    def __init__(self, settings: HostSettings) -> None:
        self._settings = settings
        self._titles = {str(Site.parse(site)): name for site, name in settings.site_titles.items()}

    def head(self) -> Markup:
        """The stylesheet, and the script that adds completions to the search box."""
        return self._render("head")

    def suggestions(self) -> Markup:
        return self._render("suggestions")

    def destination(self) -> Markup:
        return self._render("destination")

    def click_url(self, url: str, position: int | None = None) -> str:
        return self._search().click_url(url, position)

    address = staticmethod(readable_url)

    def site_title(self, site: str) -> str:
        """A host or a section as searchers are shown it. Sections are listed for one host only."""
        return self._titles.get(site) or unquote(site[max(site.find("/"), 0) :])

    def scope_title(self, scope: str) -> str:
        """`site:law.uni.example` as searchers are shown it."""
        return self._titles.get(scope.strip().removeprefix("site:")) or unquote(scope.strip())

    def _search(self) -> ShownSearch:
        return g.get("goalsuggest_search") or ShownSearch(parse(""))

    def _render(self, name: str) -> Markup:
        template = current_app.jinja_env.get_template(f"goalsuggest/{name}.html")
        context = {"settings": self._settings, "language": _tracker().languages.current()}
        return Markup(template.render(context, search=self._search()))


def _request() -> Request:
    """The object behind Flask's `request`, whose attributes are far quicker to read."""
    current: Request = request._get_current_object()  # type: ignore[attr-defined]
    return current


def _tracker() -> Tracker:
    try:
        tracker: Tracker = current_app.extensions["goalsuggest"]
    except KeyError:
        raise RuntimeError("This app has no GoalSuggest. Call init_app(app) first.") from None
    return tracker


def _complete(suggester: Suggester, pages: PageFinder | None) -> dict[str, object]:
    fields = request.args
    prefix = form_query(fields)
    answer: dict[str, object] = {
        "completions": _completions(suggester, fields.get("q", ""), prefix)
    }
    return answer | {"pages": pages(prefix) if prefix.text else ()} if pages else answer


def _completions(suggester: Suggester, typed: str, prefix: Query) -> list[str]:
    if not prefix.text:
        return []
    if prefix.scope == parse(typed).scope:
        return attempt(suggester.complete, typed) or []
    # The scope came from the form's hidden fields, so it stays out of the search box.
    scoped = attempt(suggester.complete, f"{prefix.scope} {typed}") or []
    return [parse(completion).text for completion in scoped]


def _own_url(current: Request, settings: HostSettings) -> str:
    """This results page, with the parameters that another query should keep."""
    dropped = (settings.query_parameter, "via", *settings.paging_parameters)
    kept = urlencode([pair for pair in current.args.items(multi=True) if pair[0] not in dropped])
    return f"{quote(current.script_root + current.path)}?{kept}".removesuffix("?")


def _parse_or_empty(query: str | Query) -> Query:
    """A host may accept longer queries than we do. They are not logged, and get no advice."""
    try:
        return parse(query)
    except InputError:
        return parse("")


def _default_database(app: Flask) -> str:
    folder = Path(app.instance_path, f"goalsuggest-{app.name}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return f"sqlite:///{folder / 'log.db'}"
