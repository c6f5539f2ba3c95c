"""The published description is valid, and says what the routes are, take and answer."""

from datetime import date
from typing import get_args

import jsonschema
import openapi_spec_validator
import pytest
import yaml

from goalindex import Page, Section
from goalindex.sources.rows import COLUMNS
from goalsuggest.types import INTENTS, Kind
from tests.crawl.website import Reply, Website, page
from tests.support.campus import HOURS, PAGES, Campus
from tests.support.server import BEARER, TOKEN

GUIDE = Page(
    "https://www.uni.example/guide",
    "Guide",
    "Welcome. " * 200 + "\nLibrary cards\nEach library gives out cards.",
    sections=(Section("Library cards", "cards", 1),),
    language="de",
    type="pdf",
    date=date(2026, 4, 3),
    labels=(("audience", "staff"),),
)
# For each parameter, a value that changes the answer to a search for `library`.
CHANGES = {
    "q": {"q": "fees"},
    "page": {"page": 2},
    "site": {"site": "law.uni.example"},
    "lang": {"lang": "de"},
    "type": {"type": "pdf"},
    "since": {"since": "2026-01-01"},
    "labels": {"label:audience": "staff"},
    "sort": {"sort": "date"},
}


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    shelves = [Page(f"{HOURS}/{number}", f"Library shelf {number}") for number in range(10)]
    campus = Campus(tmp_path_factory.mktemp("api"), [*PAGES, *shelves, GUIDE], api_token=TOKEN)
    campus.suggester.rules.pin_destination("library", HOURS)
    campus.suggester.rules.pin_suggestion("library", "loans")
    return campus


@pytest.fixture(scope="module")
def description(campus):
    return yaml.safe_load(campus.get("/api/openapi.yaml").text)


@pytest.fixture(scope="module")
def operations(description):
    def strict(node):
        """With references resolved, and objects closed to fields that are not described."""
        if isinstance(node, list):
            return list(map(strict, node))
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            return strict(description["components"][kind][name])
        closed = {"additionalProperties": False} if "properties" in node else {}
        return closed | {key: strict(value) for key, value in node.items()}

    paths = strict(description["paths"]).items()
    return {(verb.upper(), path): one for path, verbs in paths for verb, one in verbs.items()}


def test_the_description_is_valid(description):
    openapi_spec_validator.validate(description)


def test_it_has_just_the_routes_for_programs(campus, operations):
    assert set(operations) == {
        (method, route.rule)
        for route in campus.app.url_map.iter_rules()
        for method in route.methods - {"HEAD", "OPTIONS"}
        if route.rule.startswith("/api/") or route.rule in ("/healthz", "/metrics")
    }


def test_it_says_which_routes_need_the_token(campus, operations):
    for (method, path), operation in operations.items():
        status = campus.app.test_client().open(path, method=method).status_code
        assert (status == 401) == ("security" in operation), path


def test_its_parameters_take_effect(campus, operations):
    def answer(path, **parameters):
        found = campus.get(path, **{"q": "library"} | parameters).json
        return [(one["url"], one["title"]) for one in found.get("results", found.get("pages"))]

    for path in ("/api/search", "/api/complete"):
        names = {parameter["name"] for parameter in operations["GET", path]["parameters"]}
        assert names - set(CHANGES) <= {"exact", "per_page", "unfinished", "via"}
        for name, change in CHANGES.items():
            assert (answer(path, **change) != answer(path)) == (name in names), (path, name)
    assert answer("/api/search", q="librery", exact=1) != answer("/api/search", q="librery")
    assert answer("/api/search", q="li", unfinished=1) != answer("/api/search", q="li")


def test_its_fields_and_choices_are_those_in_the_code(description):
    schemas = description["components"]["schemas"]
    answer = schemas["Answer"]["properties"]
    assert set(schemas["Page"]["properties"]) == set(COLUMNS.names)
    assert answer["intent"]["enum"] == list(INTENTS)
    assert answer["suggestions"]["items"]["properties"]["kind"]["enum"] == list(get_args(Kind))


def test_answers_have_a_described_status_and_just_the_described_fields(campus, operations, request):
    request.addfinalizer((site := Website()).close)
    site.paths = {"/": page("Home"), "/broken": Reply(status=500)}
    campus.installation.crawler.remember(site.url)
    example = operations["POST", "/api/pages"]["requestBody"]["content"]["application/json"]
    for status, method, address, body in [
        (200, "GET", "/api/search?q=library", None),
        (200, "GET", "/api/search?q=librery+cards+-loans", None),
        (400, "GET", "/api/search?q=fees&since=soon", None),
        (200, "GET", "/api/complete?q=libr", None),
        (200, "GET", "/api/complete", None),
        (200, "GET", "/healthz", None),
        (200, "GET", "/metrics", None),
        (200, "POST", "/api/pages", example["example"]),
        (400, "POST", "/api/pages", {}),
        (413, "POST", "/api/pages", [{}] * (example["schema"]["maxItems"] + 1)),
        (200, "DELETE", f"/api/pages?url={example['example'][0]['url']}", None),
        (200, "POST", "/api/pages/refresh", {"url": site.url}),
        (502, "POST", "/api/pages/refresh", {"url": f"{site.url}/broken"}),
    ]:
        response = campus.app.test_client().open(address, method=method, json=body, headers=BEARER)
        assert response.status_code == status, address
        described = operations[method, address.partition("?")[0]]["responses"][str(status)]
        schema = described["content"][response.mimetype]["schema"]
        jsonschema.validate(response.json if response.is_json else response.text, schema)
