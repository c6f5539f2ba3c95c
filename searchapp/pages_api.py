"""The routes by which a CMS adds, refreshes and deletes pages. They need the API token."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from goalindex import Page
from goalindex.crawl.state import UrlState
from goaltext import InputError, StorageError, canonical_url
from searchapp.installation import Installation

MAX_BODY_BYTES = 10_000_000
MAX_PAGES = 1000

T = TypeVar("T")


class Refresh(msgspec.Struct):
    url: str


def add_pages_api(routes: Blueprint, installation: Installation) -> None:
    @routes.post("/api/pages")
    def add_pages() -> ResponseReturnValue:
        records = _body(list[dict[str, Any]], "a JSON array of pages")
        pages = _read_pages(records, installation.settings.url_labels)
        return {"added": installation.index.add(pages)}

    @routes.delete("/api/pages")
    def delete_pages() -> ResponseReturnValue:
        if not (urls := request.args.getlist("url")):
            raise InputError("Name the page to delete: /api/pages?url=…")
        return {"removed": installation.index.remove([canonical_url(url) for url in urls])}

    @routes.post("/api/pages/refresh")
    def refresh_page() -> ResponseReturnValue:
        record = installation.crawler.refresh(_body(Refresh, '{"url": "…"}').url)
        if record.failure:
            abort(502, f"{record.url} could not be fetched: {record.explanation}.")
        reason = None if record.state == UrlState.PAGE else record.explanation
        return {"url": record.url, "indexed": record.indexed, "reason": reason}

    @routes.errorhandler(StorageError)
    def storage_error(error: StorageError) -> ResponseReturnValue:
        # The token's holder may know the cause, which the public routes keep to themselves.
        return {"error": str(error)}, 503, {"Retry-After": "30"}


def _body(kind: type[T], shape: str) -> T:
    request.max_content_length = MAX_BODY_BYTES
    if (request.content_length or 0) > MAX_BODY_BYTES:
        abort(413, f"The body is larger than the limit of {MAX_BODY_BYTES:,} bytes.")
    try:
        return msgspec.json.decode(request.get_data().removeprefix(BOM_UTF8), type=kind)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body must be {shape}, in UTF-8. {error}") from error


def _read_pages(records: Sequence[dict[str, Any]], url_labels: Sequence[str]) -> list[Page]:
    from goalindex.sources import read_page  # most workers never need its parsers

    if len(records) > MAX_PAGES:
        abort(413, f"A request holds at most {MAX_PAGES:,} pages, not {len(records):,}.")
    pages = []
    for number, record in enumerate(records, 1):
        try:
            pages.append(read_page(record, url_labels))
        except InputError as error:
            raise InputError(f"Page {number}: {error} Nothing was changed.") from error
        except RecursionError:
            raise InputError(f"Page {number} is nested too deeply.") from None
    return pages
