"""Protection against cross-site request forgery by a double-submit cookie, with no session."""

from secrets import compare_digest, token_urlsafe

from flask import abort, after_this_request, current_app, g, request
from markupsafe import Markup
from werkzeug import Response

__all__ = ["check", "field", "set_cookie"]

COOKIE = "goalsuggest_csrf"
FIELD = "csrf"

_HIDDEN = Markup('<input type="hidden" name="{}" value="{}">')


def field() -> Markup:
    """The hidden input that every form which changes something must hold."""
    if COOKIE not in g:
        setattr(g, COOKIE, request.cookies.get(COOKIE) or _issue_token())
    inputs = _HIDDEN.format(FIELD, g.get(COOKIE))
    # A host that uses Flask-WTF refuses every form that lacks its token too.
    if callable(hosts_token := current_app.jinja_env.globals.get("csrf_token")):
        name = current_app.config.get("WTF_CSRF_FIELD_NAME", "csrf_token")
        inputs += _HIDDEN.format(name, hosts_token())
    return inputs


def check() -> None:
    token, sent = request.cookies.get(COOKIE, ""), request.form.get(FIELD, "")
    # A sibling subdomain can plant a cookie, but the browser still says where a form came from.
    from_here = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    if not (from_here and token and compare_digest(token.encode(), sent.encode())):
        abort(400, "This form has expired or came from another site. Go back, reload and resend.")


def set_cookie(
    response: Response, name: str, value: str, seconds: int | None = None, path: str = ""
) -> None:
    """A cookie that scripts cannot read, and that other sites' forms do not carry."""
    path, secure = path or request.script_root or "/", request.is_secure
    response.set_cookie(
        name, value, seconds, path=path, secure=secure, httponly=True, samesite="Lax"
    )


def _issue_token() -> str:
    token = token_urlsafe()

    @after_this_request
    def send(response: Response) -> Response:
        set_cookie(response, COOKIE, token)
        return response

    return token
