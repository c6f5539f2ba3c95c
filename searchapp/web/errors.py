"""What a searcher is told when a request fails: a page, or JSON from the API."""

from flask import Flask, Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from goalsuggest import GoalSuggest
from goaltext import InputError, StorageError

_HEADINGS = {
    400: "That did not work",
    404: "There is no page here",
    429: "Too many requests",
    500: "Something went wrong",
    503: "Search is unavailable",
}


def error_page(error: HTTPException) -> str:
    heading = _HEADINGS.get(error.code or 0, error.name)
    return render_template("goalsearch/error.html", heading=heading, error=error)


def add_error_pages(app: Flask, plugin: GoalSuggest) -> None:
    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        if request.path.startswith("/api/"):
            response = plugin.share(jsonify(error=error.description))
        else:
            response = make_response(error_page(error))
        response.status_code = error.code or 500
        response.headers.update(pair for pair in error.get_headers() if pair[0] != "Content-Type")
        return response

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        return explain(BadRequest(str(error)))

    @app.errorhandler(StorageError)
    def apologise(error: StorageError) -> Response:
        # The cause names files and servers. The operator finds it in the status.
        message = "The search index cannot be read just now. Please try again in a moment."
        return explain(ServiceUnavailable(message, retry_after=30))
