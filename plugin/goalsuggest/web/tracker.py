"""Tells who made a request, advises on their search, and logs it and its clicks."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from werkzeug.exceptions import Forbidden, HTTPException
from werkzeug.wrappers import Request

from goalsuggest.jobs import Scheduler
from goalsuggest.log import client_address, is_bot
from goalsuggest.suggester import Suggester
from goalsuggest.types import STRATEGIES, Advice, Arm
from goalsuggest.web.failures import attempt, log_failure
from goalsuggest.web.languages import Languages
from goalsuggest.web.links import ClickedLink, Links, ShownSearch, Signer, read_via
from goalsuggest.web.origins import AllowedOrigins
from goalsuggest.web.settings import HostSettings
from goaltext import Query
from goaltext.urls import host_and_path, result_url

T = TypeVar("T")

_PREFETCH_HEADERS = ("HTTP_SEC_PURPOSE", "HTTP_PURPOSE", "HTTP_X_PURPOSE", "HTTP_X_MOZ")
_PLACEMENT = "goalsuggest.placement"


class Placement(NamedTuple):
    visitor: int
    experiment: int | None
    arm: Arm


class Hits(NamedTuple):
    """What the host says of its results. `GoalSuggest.record` describes each field."""

    total: int | None
    sites: Mapping[str, int] | None
    first: str | None
    corrected: str | None


class Tracker:
    """The extension's state in one app."""

    def __init__(
        self,
        suggester: Suggester,
        scheduler: Scheduler,
        settings: HostSettings,
        languages: Languages,
        is_admin: Callable[[], bool],
        visitor_id: Callable[[], object],
    ) -> None:
        self.suggester = suggester
        self.scheduler = scheduler
        self.settings = settings
        self.languages = languages
        self.origins = AllowedOrigins(settings.allowed_origins)
        self.prefix = settings.url_prefix.rstrip("/")
        self._is_admin = is_admin
        self._visitor_id = visitor_id

    def signer(self) -> Signer:
        return Signer(self.suggester.keys.signing)

    def boosts(self, request: Request, query: Query, corrected: str | None) -> Mapping[str, float]:
        return self.suggester.boosts(query, corrected, self._placement(request).arm)

    def search(self, request: Request, query: Query, links: Links, hits: Hits) -> ShownSearch:
        """Advise on a search and log it. The links come back signed."""
        suggester, signer = self.suggester, self.signer()
        visitor, experiment, arm = self._placement(request)
        links = Links(links.results, links.redirect, signer, "HTTP_ORIGIN" in request.environ)
        if not query.key:
            return ShownSearch(query, links=links)
        origin, parent = read_via(signer, request.args.get("via", ""), visitor)
        strategy = arm if arm in STRATEGIES else suggester.settings.strategy
        advice = attempt(
            suggester.suggest, query, strategy, sites=hits.sites, corrected=hits.corrected
        )
        advice = advice or Advice()
        if not self._is_logged(request):
            return ShownSearch(query, advice, links, origin=origin)
        # One classifier labels the searches of every arm, so that arms can be compared.
        classify = partial(attempt, suggester.intent, query, corrected=hits.corrected)
        search = suggester.log.record_search(
            visitor,
            query,
            origin=origin,
            hits=hits.total,
            intent=advice.intent if strategy == "goal" else classify(),
            strategy=arm,
            experiment=experiment,
            shown=[(suggestion.query, suggestion.kind) for suggestion in advice.suggestions],
            parent=parent,
            first_host=_host(hits.first),
        )
        return ShownSearch(query, advice, links, search, visitor, origin)

    def log_click(self, request: Request, click: ClickedLink) -> None:
        """Where the admin's search was logged, so is the click, or the search would seem failed."""
        if click.search and (_is_person if click.cross_origin else self._is_logged)(request):
            self.suggester.log.record_click(click.search, result_url(click.page), click.position)

    def address(self, request: Request) -> str:
        """The client's address, for visitors, the rate limit and the limit on passwords alike."""
        forwarded = request.environ.get("HTTP_X_FORWARDED_FOR")
        return client_address(request.remote_addr or "", forwarded, self.settings.trusted_proxies)

    def may_use_console(self) -> bool:
        try:
            return self._ask_host("is_admin", self._is_admin)
        except HTTPException:  # the host's own refusal
            raise
        except Exception as error:
            log_failure(error)
            raise Forbidden(
                f"The console is closed, as this app's is_admin raised {type(error).__name__}."
            ) from error

    def _placement(self, request: Request) -> Placement:
        """Once for each request, so that its ranking and its advice are of one arm."""
        if _PLACEMENT not in request.environ:
            visitor, default = self._visitor(request), (None, self.suggester.settings.strategy)
            experiment, arm = self.suggester.experiments.assign(visitor) or default
            request.environ[_PLACEMENT] = Placement(visitor, experiment, arm)
        placement: Placement = request.environ[_PLACEMENT]
        return placement

    def _visitor(self, request: Request) -> int:
        """By the name that the host or a sign-on proxy gives, or else by address."""
        keys, header = self.suggester.keys, self.settings.visitor_header
        name = attempt(self._ask_host, "visitor_id", self._visitor_id)
        if name is None and header:
            raw = request.headers.get(header, "").encode("latin-1")  # undoes WSGI's decoding
            name = raw.decode(errors="backslashreplace")
        if name not in (None, ""):
            return keys.visitor_named(str(name))
        if not self.settings.trusted_proxies and request.environ.get("HTTP_X_FORWARDED_FOR"):
            self.suggester.alerts.note("proxy")
        return keys.visitor_at(self.address(request))

    def _is_logged(self, request: Request) -> bool:
        return _is_person(request) and not attempt(self._ask_host, "is_admin", self._is_admin)

    def _ask_host(self, name: str, callback: Callable[[], T]) -> T:
        """Call one of the host's callbacks. If it fails, the status names it."""
        try:
            return callback()
        except Exception as error:
            if not isinstance(error, HTTPException):
                self.suggester.alerts.note(name)
            raise


def _is_person(request: Request) -> bool:
    """Link checkers, prefetches and bots stay out of the log."""
    return (
        request.method != "HEAD"
        and request.environ.keys().isdisjoint(_PREFETCH_HEADERS)
        and not is_bot(request.environ.get("HTTP_USER_AGENT", ""))
    )


def _host(url: str | None) -> str | None:
    return (url and host_and_path(url)[0]) or None
