"""Reading a search form."""

from typing import TYPE_CHECKING

from goaltext import Query, parse

if TYPE_CHECKING:
    from werkzeug.datastructures import MultiDict


def form_query(fields: "MultiDict[str, str]") -> Query:
    """The query in a search form's `q`, within its `site` fields unless it names a site itself."""
    query = parse(fields.get("q", ""))
    if "site" not in fields or query.scope.sites:
        return query
    sites = " ".join(f"site:{site}" for value in fields.getlist("site") for site in value.split())
    return parse(f"{sites} {query}")
