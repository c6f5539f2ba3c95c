"""The plugin's work within one app: advise on a request's search, and log it and its clicks."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from werkzeug.exceptions import Forbidden, HTTPException
from werkzeug.wrappers import Request

from goalsuggest.jobs import Scheduler
from goalsuggest.log import client_address, is_bot
from goalsuggest.suggester import Suggester
from goalsuggest.types import Advice, Intent, Strategy
from goalsuggest.web.failures import attempt, report
from goalsuggest.web.links import ClickedLink, Links, read_click, read_via
from goalsuggest.web.settings import HostSettings
from goalsuggest.web.shown import ShownSearch
from goalsuggest.web.signing import Signer
from goaltext import Query
from goaltext.urls import result_url

T = TypeVar("T")

# Headers by which browsers announce a fetch that nobody has asked for yet.
_PURPOSES = ("HTTP_SEC_PURPOSE", "HTTP_PURPOSE", "HTTP_X_PURPOSE", "HTTP_X_MOZ")


class Tracker:
    def __init__(
        self,
        suggester: Suggester,
        scheduler: Scheduler,
        settings: HostSettings,
        is_admin: Callable[[], bool],
        visitor_id: Callable[[], object],
    ) -> None:
        self.suggester = suggester
        self.scheduler = scheduler
        self.settings = settings
        self.prefix = settings.url_prefix.rstrip("/")
        self._is_admin = is_admin
        self._visitor_id = visitor_id

    def signer(self) -> Signer:
        return Signer(self.suggester.keys.signing)

    def search(
        self,
        request: Request,
        query: Query,
        links: Links,
        hits: int | None,
        sites: Mapping[str, int] | None,
    ) -> ShownSearch:
        signer, visitor = self.signer(), self._visitor(request)
        links = Links(links.results, links.redirect, signer)
        if not query.key:
            return ShownSearch(query, links=links)
        origin, parent = read_via(signer, request.args.get("via", ""), visitor)
        default = (None, self.suggester.settings.strategy)
        experiment, strategy = self.suggester.experiments.assign(visitor) or default
        advice = attempt(self.suggester.suggest, query, strategy, sites=sites) or Advice()
        if not self._counts(request):
            return ShownSearch(query, advice, links, origin=origin)
        logged = self.suggester.log.record_search(
            visitor,
            query,
            origin=origin,
            hits=hits,
            intent=self._common_intent(query, strategy, advice),
            strategy=strategy,
            experiment=experiment,
            shown=[(suggestion.query, suggestion.kind) for suggestion in advice.suggestions],
            parent=parent,
        )
        return ShownSearch(query, advice, links, logged, visitor, origin)

    def click(self, request: Request) -> str | None:
        """Log a click, and give its link's target. None unless the link is one that we showed."""
        click = read_click(self.signer(), request.args)
        if click:
            attempt(self._log_click, request, click)
        return click.target if click else None

    def opens_console(self) -> bool:
        try:
            return self._ask("is_admin", self._is_admin)
        except HTTPException:  # the host's own refusal
            raise
        except Exception as error:
            report(error)
            raise Forbidden(
                f"The console is closed, as this app's is_admin raised {type(error).__name__}."
            ) from error

    def address(self, request: Request) -> str:
        forwarded, trusted = (
            request.environ.get("HTTP_X_FORWARDED_FOR"),
            self.settings.trusted_proxies,
        )
        if forwarded and not trusted:
            self.suggester.sightings.note("proxy")
        return client_address(request.remote_addr or "", forwarded, trusted)

    def _log_click(self, request: Request, click: ClickedLink) -> None:
        if click.search and self._counts(request):
            self.suggester.log.record_click(click.search, result_url(click.page), click.position)

    def _counts(self, request: Request) -> bool:
        return _is_deliberate(request) and not attempt(self._ask, "is_admin", self._is_admin)

    def _ask(self, name: str, hosts_function: Callable[[], T]) -> T:
        """What the host's function says. If it fails, the status names it."""
        try:
            return hosts_function()
        except Exception as error:
            if not isinstance(error, HTTPException):
                self.suggester.sightings.note(name)
            raise

    def _visitor(self, request: Request) -> int:
        keys, header = self.suggester.keys, self.settings.visitor_header
        name = attempt(self._ask, "visitor_id", self._visitor_id)
        if name is None and header:
            # WSGI reads every header as Latin-1.
            name = (
                request.headers.get(header, "").encode("latin-1").decode(errors="backslashreplace")
            )
        if name in (None, ""):
            return keys.visitor_at(self.address(request))
        return keys.visitor_named(str(name))

    def _common_intent(self, query: Query, strategy: Strategy, advice: Advice) -> Intent | None:
        """One classifier labels the searches of every arm, so that arms can be compared."""
        return advice.intent if strategy == "goal" else attempt(self.suggester.intent, query)


def _is_deliberate(request: Request) -> bool:
    """Whether a person asked for this, and not a crawler, a link checker or a prefetch."""
    environ = request.environ
    return (
        request.method != "HEAD"
        and environ.keys().isdisjoint(_PURPOSES)
        and not is_bot(environ.get("HTTP_USER_AGENT", ""))
    )
