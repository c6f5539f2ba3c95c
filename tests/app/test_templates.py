"""The operator's own templates are checked when the app starts."""

import pytest

from goaltext import InputError
from tests.support.campus import Campus

LAYOUT, RESULTS = "goalsearch/layout.html", "goalsearch/results.html"


def start(folder, templates):
    for name, text in templates.items():
        file = folder / "templates" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode("latin-1"))
    return Campus(folder, pages=[])


@pytest.mark.parametrize(
    ("templates", "named"),
    [
        ({LAYOUT: '\n{% include "header.html" %}'}, [f"{LAYOUT}, line 2", "header.html"]),
        ({RESULTS: '{% extends "base.html" %}'}, [RESULTS, "base.html"]),
        ({RESULTS: '{% import "macros.html" as m %}'}, [RESULTS, "macros.html"]),
        ({RESULTS: '{% from "macros.html" import m %}'}, [RESULTS, "macros.html"]),
        ({RESULTS: '{% if found %}{% include ["a", "b"] %}{% endif %}'}, [RESULTS, "a or b"]),
        ({RESULTS: f'{{% extends "{RESULTS}" %}}'}, [RESULTS]),
        ({RESULTS: "\n\n{% if %}"}, [f"{RESULTS}, line 3"]),
        ({RESULTS: "{{ found | shout }}"}, [RESULTS, "shout"]),
        ({RESULTS: "Zürich"}, [RESULTS, "UTF-8"]),
        ({RESULTS: '{% include "menu.inc" %}', "menu.inc": "{{"}, ["menu.inc, line 1"]),
        ({"goalsuggest/console/rules.html": '{% include "x" %}'}, ["rules.html"]),
        ({LAYOUT: '{% include site.name ~ ".html" %}'}, [LAYOUT, "Goalsearch.html"]),
        ({LAYOUT: '{{ url_for("about") }}'}, [f"{LAYOUT}, line 1", "about"]),
        ({LAYOUT: "{{ user.name }}"}, [f"{LAYOUT}, line 1", "user"]),
        ({LAYOUT: f'{{% include "{LAYOUT}" %}}'}, [LAYOUT]),
    ],
)
def test_a_template_that_would_fail_a_page_is_refused_by_name(tmp_path, templates, named):
    with pytest.raises(InputError) as refusal:
        start(tmp_path, templates)
    assert all(part in str(refusal.value) for part in named), refusal.value


def test_sound_templates_start_whatever_else_lies_beside_them(tmp_path):
    layout = """{% include "optional.html" ignore missing %}{% include ["no.html", "menu.inc"] %}
        {% include "goalsearch/brand.html" %}{% block body %}{% endblock %}"""
    litter = {"goalsearch/._layout.html": "\xff", "goalsearch/layout.html~": "{{", "a.png": "\xff"}
    campus = start(tmp_path, {LAYOUT: layout, "menu.inc": "Our menu"} | litter)
    assert "Our menu" in campus.get("/").text
