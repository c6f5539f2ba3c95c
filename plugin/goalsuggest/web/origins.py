"""Other sites by their origins, and the CORS headers that let their pages read our answers."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from goaltext import canonical_url

if TYPE_CHECKING:
    from werkzeug import Request, Response


def canonical_origin(written: str) -> str:
    """As a browser sends it, with no default port and an ASCII host. A wildcard stays."""
    if written == "*":
        return written
    origin = canonical_url(written.replace("*.", "")).removesuffix("/")
    return origin.replace("://", "://*.") if "*" in written else origin


class AllowedOrigins:
    def __init__(self, origins: Sequence[str]) -> None:
        patterns = (re.escape(canonical_origin(one)).replace(r"\*", r"\S+") for one in origins)
        self._allowed = re.compile("|".join(patterns)) if origins else None

    def share(self, request: "Request", response: "Response") -> None:
        if self._allowed is None:
            return
        response.vary.add("Origin")
        origin, headers = request.headers.get("Origin", ""), response.headers
        if self._allowed.fullmatch(origin):
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Expose-Headers"] = "Retry-After"
            if asked := request.headers.get("Access-Control-Request-Headers"):
                headers["Access-Control-Allow-Headers"] = asked
                headers["Access-Control-Max-Age"] = "7200"
