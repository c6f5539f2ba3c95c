"""The request in a line of an access log: combined format, Caddy's JSON, or W3C extended."""

import json
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from goalsuggest.imports.summary import Malformed

_QUOTED = r'[^"\\]*(?:\\.[^"\\]*)*'
_COMBINED = re.compile(
    rf"""(?:(?P<host>\S+)\ )?? (?P<address>\S+)\ \S+\ \S+
         \ \[(?P<time>\d\d/\w{{3}}/\d{{4}}(?::[0-5]\d){{3}}\ [-+]\d{{4}})\]
         \ "(?P<request>{_QUOTED})"\ (?P<status>\d+)\ \S+
         (?:\ "(?P<referrer>{_QUOTED})"\ "(?P<agent>{_QUOTED})" (?:\ "(?P<forwarded>[^"]*)")?)?""",
    re.VERBOSE,
)
_CADDY = re.compile(r'\{.*"logger": ?"http\b|\{.*"request": ?\{.*"uri"')
_BYTE = re.compile(r"\\x([0-9A-Fa-f]{2})")
_ESCAPED_TWICE = re.compile("%25(?=[0-9A-Fa-f]{2})")
_W3C_NEEDED = ("date", "time", "c-ip", "cs-uri-stem", "cs-uri-query")


class Request(NamedTuple):
    host: str | None
    address: str
    forwarded: str | None
    time: str
    method: str
    target: str
    status: str
    referrer: str
    agent: str | None
    """None if the log does not record it."""


Format = Callable[[str], Request | None]
"""Reads a line. It gives None for one that is about something else, or raises Malformed."""


def format_of(head: Sequence[str]) -> Format | None:
    """How to read the log that begins with these lines, if it is an access log."""
    starts = [line[:10_000].lstrip() for line in head]
    if any(start.startswith("#Fields:") for start in starts):
        return _W3c().request
    if any(map(_CADDY.match, starts)):
        return _caddy_request
    return _combined_request if any(map(_COMBINED.match, starts)) else None


def _combined_request(text: str) -> Request:
    line = _COMBINED.match(text.lstrip())
    if not line:
        raise Malformed("it is not in the combined log format")
    host, address, time, request, status, referrer, agent, forwarded = line.groups()
    if agent is None:
        raise Malformed("it has no referrer and user agent, as the combined format does")
    method, _, target = _unescaped(request).rpartition(" ")[0].partition(" ")
    forwarded = None if forwarded == "-" else forwarded
    return Request(
        host, address, forwarded, time, method, target, status, _unescaped(referrer), agent
    )


def _unescaped(text: str) -> str:
    """Servers write a quote as \\" or \\x22, and bytes beyond ASCII as \\xC3."""
    return _BYTE.sub(r"%\1", text).replace('\\"', '"') if "\\" in text else text


def _caddy_request(text: str) -> Request | None:
    try:
        entry = json.loads(text)
        if "request" not in entry:
            return None
        request = entry["request"]
        headers = {name: ", ".join(values) for name, values in request["headers"].items()}
        return Request(
            str(request["host"]),
            str(request.get("client_ip") or request.get("remote_ip") or request["remote_addr"]),
            headers.get("X-Forwarded-For"),
            str(entry["ts"]),
            str(request["method"]),
            str(request["uri"]),
            str(entry.get("status")),
            headers.get("Referer", ""),
            headers.get("User-Agent", ""),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Malformed("it is not a whole entry of Caddy's log") from None


class _W3c:
    """As IIS and CloudFront write it. A `#Fields:` line names the fields of those after it."""

    def __init__(self) -> None:
        self._names: list[str] = []

    def request(self, text: str) -> Request | None:
        text = text.strip().removeprefix("\ufeff")
        if text.startswith("#"):
            if text.startswith("#Fields:"):
                self._names = text.lower().split()[1:]
            return None
        values = text.split("\t" if "\t" in text else None)
        if len(values) != len(self._names):
            raise Malformed("it does not have the fields that the #Fields line names")
        if missing := [name for name in _W3C_NEEDED if name not in self._names]:
            raise Malformed(f"the log does not record {' or '.join(missing)}")
        is_cloudfront = "x-edge-location" in self._names
        if is_cloudfront:  # which escapes what was escaped already
            values = [_ESCAPED_TWICE.sub("%", value) for value in values]
        fields = {n: "" if v == "-" else v for n, v in zip(self._names, values, strict=True)}
        field, agent = fields.get, fields.get("cs(user-agent)")
        host = field("x-host-header") or field("cs-host") or field("cs(host)", "")
        return Request(
            None if host.endswith(".cloudfront.net") else host,
            fields["c-ip"],
            unquote_plus(field("x-forwarded-for") or field("cs(x-forwarded-for)", "")),
            f"{fields['date']}T{fields['time']}Z",
            field("cs-method", "GET"),
            f"{fields['cs-uri-stem']}?{fields['cs-uri-query']}",
            field("sc-status", "200"),
            field("cs(referer)", ""),
            agent and (unquote if is_cloudfront else unquote_plus)(agent),
        )
