"""Plans and scopes in OpenSearch's query language."""

from collections.abc import Sequence

from goalindex import sites
from goalindex.opensearch.documents import Json
from goalindex.phrases.wording import MAX_CHARACTERS
from goalindex.plan import Plan, Run
from goalindex.scoring import TITLE_BOOST
from goaltext import Scope, Site
from goaltext.syntax import MAX_QUERY_WORDS


def matching(plan: Plan) -> Json:
    if plan.is_empty:
        return {"match_none": {}}
    return {
        "bool": {
            "must": [_any([_run(run) for run in group]) for group in plan.required],
            "should": [
                _run(run, "title_terms", TITLE_BOOST) for run in plan.runs[:MAX_QUERY_WORDS]
            ],
            "must_not": [_run(run) for run in plan.excluded],
            "filter": within(plan.scope),
        }
    }


def with_phrase_holding(terms: Sequence[str], scope: Scope) -> Json:
    # The slop lets the terms stand in any order, yet is too small to reach the next phrase.
    loosely = {"match_phrase": {"phrase_terms": {"query": " ".join(terms), "slop": MAX_CHARACTERS}}}
    return {"bool": {"filter": [loosely, within(scope)]}}


def with_phrase_starting(key: str, scope: Scope) -> Json:
    """Pages on which `key` starts a whole phrase score 1, and the rest 0."""
    return {
        "bool": {
            "filter": [{"prefix": {"phrase_tails": key[: 2 * MAX_CHARACTERS]}}, within(scope)],
            "should": {"prefix": {"phrase_keys": key[: 2 * MAX_CHARACTERS]}},
        }
    }


def within(scope: Scope) -> Json:
    inside = _any([_site(site) for site in scope.sites]) if scope.sites else {"match_all": {}}
    return {"bool": {"filter": inside, "must_not": [_site(site) for site in scope.excluded]}}


def _site(site: Site) -> Json:
    domain = {"term": {"domains": site.host}}
    if not site.path:
        return domain
    return {"bool": {"filter": [domain, {"term": {"folders": sites.prefix(site)}}]}}


def _run(run: Run, field: str = "text_terms", boost: float = 1) -> Json:
    return {"match_phrase": {field: {"query": " ".join(run.tokens), "boost": boost}}}


def _any(clauses: list[Json]) -> Json:
    return clauses[0] if len(clauses) == 1 else {"bool": {"should": clauses}}
