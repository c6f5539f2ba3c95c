"""Putting the app together."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from wsgiref.types import WSGIApplication

from flask import Blueprint, Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from goalsuggest import GoalSuggest
from goalsuggest.web import WebSettings
from goaltext import StorageError
from searchapp.answer import explain_ranking
from searchapp.api import add_api
from searchapp.auth import Login
from searchapp.guards import RateLimit, noticing_prefix, require_token, with_security_headers
from searchapp.installation import Installation
from searchapp.pages_api import add_pages_api
from searchapp.sites import SitePages
from searchapp.theme import Templates, add_branding, add_languages, check_templates
from searchapp.typeahead import add_typeahead, pages_while_typing
from searchapp.views import add_error_pages, add_pages

MAX_REQUEST_BYTES = 100_000


def build_app(installation: Installation, *, scheduler: bool = True) -> Flask:
    settings = installation.settings
    # The operator's own templates and files. Ours come with the plugin's blueprint.
    app = Flask("searchapp", root_path=str(installation.folder), static_url_path="/own")
    app.jinja_environment = Templates
    app.config.update(
        {f"GOALSUGGEST_{f.name.upper()}": getattr(settings, f.name) for f in fields(WebSettings)},
        GOALSUGGEST_URL_PREFIX="",
        GOALSUGGEST_SCHEDULER=scheduler,
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
    )
    add_branding(app, installation)
    login = Login(installation)
    plugin = GoalSuggest(is_admin=login.is_admin)
    plugin.init_app(
        app,
        suggester=installation.suggester,
        jobs=installation.jobs(),
        pages=partial(pages_while_typing, installation, plugin),
        problems=installation.problems,
        notes=installation.embedding_progress,
        checks=installation.crawl_problems,
        buttons=installation.accept_buttons,
        routes=SitePages(installation).routes(),
        tabs=[("Sites", ".sites")],
        tunes_results=True,
        ranking=partial(explain_ranking, installation),
        login="login.sign_in",
        logout="login.sign_out",
        stylesheets=["accent"] if settings.accent_colour else [],
    )
    with suppress(StorageError):
        if installation.embedding_progress():  # as after a change of model
            installation.suggester.runs.request(installation.embed_job)
    app.register_blueprint(login.blueprint(plugin))
    with app.app_context():
        add_languages(app, plugin.languages)
    add_pages(app, installation, plugin)
    add_typeahead(app, installation, plugin)
    add_api(app, installation, plugin)
    add_error_pages(app, plugin)
    app.jinja_env.globals["is_admin"] = login.is_admin
    if settings.requests_per_minute:
        app.before_request(RateLimit(settings.requests_per_minute, plugin).check)
    check_templates(app)
    wsgi = with_security_headers(app.wsgi_app, settings.asset_origins)
    if settings.api_token:
        wsgi = _add_token_routes(app, installation, settings.api_token)(wsgi)
    if settings.trusted_proxies:
        # Only for the scheme, host and path in links. The address is `plugin.address()`.
        wsgi = ProxyFix(wsgi, x_for=0, x_proto=1, x_host=1, x_prefix=1)
    else:
        wsgi = noticing_prefix(wsgi, partial(installation.suggester.alerts.note, "prefix"))
    app.wsgi_app = wsgi  # type: ignore[method-assign,assignment]
    return app


def _add_token_routes(
    app: Flask, installation: Installation, token: str
) -> Callable[[WSGIApplication], WSGIApplication]:
    """Add /api/pages and /metrics. Returns the middleware that counts requests."""
    from searchapp.metrics import Metrics  # its library is slow to import

    routes, metrics = Blueprint("token", __name__), Metrics(installation)
    routes.before_request(partial(require_token, token))
    add_pages_api(routes, installation)
    routes.add_url_rule("/metrics", "metrics", metrics.scrape)
    app.register_blueprint(routes)
    return metrics.requests.counting
