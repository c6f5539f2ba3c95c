"""Someone else's Flask search, with the plugin on it."""

from flask import Flask, render_template_string, request

from goalsuggest import GoalSuggest
from tests.support.html import links
from tests.support.server import visitor

HOURS, LOANS = "https://uni.example/hours", "https://uni.example/loans"
PAGE = """
{{ goalsuggest.destination() }} {{ goalsuggest.suggestions() }}
{% for url in hits %}
<a class="hit" href="{{ goalsuggest.click_url(url, loop.index) }}"></a>
{% endfor %}
"""


def make_host(folder, plugin=None, hits=(HOURS, LOANS), **config):
    app = Flask("host", instance_path=str(folder), template_folder=folder / "templates")
    config = {"scheduler": False, "trusted_proxies": 1} | config
    app.config.update({f"GOALSUGGEST_{name.upper()}": value for name, value in config.items()})
    plugin = plugin or GoalSuggest()
    plugin.init_app(app)

    @app.get("/find")
    def find():
        plugin.record(request.args[config.get("query_parameter", "q")], hits=len(hits))
        return render_template_string(PAGE, hits=hits)

    return app


def suggester_of(app):
    return app.extensions["goalsuggest"].suggester


def events(app):
    return list(suggester_of(app).log.events())


def get(app, url, who=1, headers=None, **options):
    return app.test_client().get(url, headers=visitor(who) | (headers or {}), **options)


def search_and_click(app, query, who, rank=1):
    page = get(app, f"/find?q={query}", who)
    return get(app, links(page, ".hit")[rank - 1], who)


def teach(app):
    """Afterwards, `library` is offered `library hours`."""
    for who in range(1, 7):
        search_and_click(app, "library", who, rank=2 if who > 2 else 1)
        search_and_click(app, "library hours", who + 10)
    suggester_of(app).recompute()
