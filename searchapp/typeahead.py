"""Pages while typing, for our own box and for the dialog on other sites.

Keystrokes are not logged. Each page is linked through /choose, which logs the one search that the
visitor settled on, and its click.
"""

from urllib.parse import quote_plus

from flask import Flask, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue

from goalsuggest import GoalSuggest
from goalsuggest.web import as_parameter, form_query
from goaltext import Query, canonical_url
from searchapp.answer import answer_query, find
from searchapp.installation import Installation
from searchapp.options import Options, read_options
from searchapp.views import answer_request, queries_to_try

PAGES_IN_BOX = 5
FRAME_SECONDS = 300


def pages_while_typing(
    installation: Installation, plugin: GoalSuggest, query: Query
) -> list[dict[str, object]]:
    """The `pages` of /api/complete."""
    options = _typing()
    found = find(installation, query, options, plugin, per_page=PAGES_IN_BOX, snippets=False)
    home = f"{request.scheme}://{request.host}{request.script_root}"
    link = f"{home}/choose?{_search(query, options)}"
    return [
        {"url": hit.url, "title": hit.title, "click_url": f"{link}&to={as_parameter(hit.url)}"}
        for hit in found.hits
    ]


def add_typeahead(app: Flask, installation: Installation, plugin: GoalSuggest) -> None:
    @app.get("/dialog")
    @plugin.shared
    def dialog() -> Response:
        headers = {"Cache-Control": f"max-age={FRAME_SECONDS}", "Vary": "Accept-Language"}
        accent = installation.settings.accent_colour
        return Response(render_template("goalsearch/dialog.html", accent=accent), headers=headers)

    @app.get("/dialog/results")
    @plugin.shared
    def dialog_results() -> Response:
        query, options = form_query(request.args), _typing()
        answer = answer_query(installation, query, options=options, plugin=plugin)
        return Response(
            render_template(
                "goalsearch/dialog-results.html",
                search=answer.search,
                found=answer.found,
                parameters=_search(query, options),
                is_whole=not query.text or installation.index.has_hits(query),
                **({} if answer.found.total else queries_to_try(installation)),
            )
        )

    @app.get("/choose")
    def choose() -> ResponseReturnValue:
        """Search again, now for the log, so that only a page that was found can be taught."""
        query, options, url = form_query(request.args), _typing(), request.args.get("to", "")
        answer = answer_request(installation, plugin, query, options)
        links = {hit.url: link for hit, link in answer.hits()}
        destination = answer.search.advice.destination
        if destination and destination.url == url and "top" in request.args:
            return redirect(answer.search.click_url(url, 0))
        if url in links:
            return redirect(links[url])
        if installation.index.title(url) is not None:  # the ranking has changed meanwhile
            return redirect(canonical_url(url))
        return redirect(f"{request.script_root}/search?{_search(query, options)}")


def _typing() -> Options:
    """After a space, the last word is finished."""
    unfinished = not request.args.get("q", "").endswith(" ")
    return read_options(request)._replace(unfinished=unfinished)


def _search(query: Query, options: Options) -> str:
    """The query string that repeats this search."""
    typed = str(query) if options.unfinished else f"{query} "
    via = request.args.get("via", "")
    parts = (f"q={quote_plus(typed)}", options.query_string(), via and f"via={quote_plus(via)}")
    return "&".join(filter(None, parts))
