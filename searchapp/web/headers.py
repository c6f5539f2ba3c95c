"""The headers that every response carries."""

from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # A results page's address holds the query, which is no business of the pages it links to.
    "Referrer-Policy": "strict-origin",
    # No shared cache may hand one visitor's signed links to another.
    "Cache-Control": "private, no-cache",
}


def with_safe_headers(app: WSGIApplication) -> WSGIApplication:
    """Add the headers that a response lacks. Down here, that costs a tenth of a Flask hook."""

    def guarded(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            own = dict(headers)
            lacking = [header for header in HEADERS.items() if header[0] not in own]
            return start_response(status, headers + lacking, *error)

        return app(environ, start)

    return guarded
