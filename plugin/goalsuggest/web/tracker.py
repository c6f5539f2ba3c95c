"""The plugin's work within one app: advise on a request's search, and log it and its clicks."""

from collections.abc import Callable, Mapping
from urllib.parse import urljoin

from werkzeug.wrappers import Request

from goalsuggest.advice import Advice, Intent, Strategy
from goalsuggest.jobs import Scheduler
from goalsuggest.log import is_bot
from goalsuggest.suggester import Suggester
from goalsuggest.web.failures import attempt
from goalsuggest.web.links import Links, read_click, read_via
from goalsuggest.web.proxies import Proxies
from goalsuggest.web.settings import HostSettings
from goalsuggest.web.shown import ShownSearch
from goalsuggest.web.signing import Signer
from goaltext import Query, canonical_url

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
        self.proxies = Proxies(settings.trusted_proxies, suggester.database.folder, suggester.clock)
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

    def click(self, request: Request, token: str, url: str) -> bool:
        """Log a click, and say whether its link is one that we showed."""
        click = read_click(self.signer(), token, url)
        if click:
            attempt(self._log_click, request, url, *click)
        return click is not None

    def _log_click(self, request: Request, url: str, search: int, position: int | None) -> None:
        if search and self._counts(request):
            page = canonical_url(urljoin(request.host_url, url))
            self.suggester.log.record_click(search, page, position)

    def _counts(self, request: Request) -> bool:
        return _is_deliberate(request) and not self._is_admin()

    def _visitor(self, request: Request) -> int:
        keys, header = self.suggester.keys, self.settings.visitor_header
        name = self._visitor_id()
        if name is None and header:
            # WSGI reads every header as Latin-1.
            name = (
                request.headers.get(header, "").encode("latin-1").decode(errors="backslashreplace")
            )
        if name in (None, ""):
            return keys.visitor_at(self.proxies.client_address(request))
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
