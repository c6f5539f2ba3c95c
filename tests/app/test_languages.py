import re
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from flask import render_template_string
from flask_babel import Babel

import goaltheme
import searchapp
from goaltext import InputError
from tests.plugin.host import get, make_host, teach
from tests.support.campus import Campus, translate
from tests.support.html import attributes, texts

CATALOGS = sorted(goaltheme.TRANSLATIONS.rglob("*.po"))


def in_language(campus, accepted, path="/search?q=campus"):
    return campus.get(path, headers={"Accept-Language": accepted})


@pytest.fixture(scope="module")
def messages():
    templates = extract_from_dir(goaltheme.TEMPLATES, [("**.html", "jinja2")])
    code = extract_from_dir(Path(searchapp.__file__).parent)
    return {message for _, _, message, *_ in (*templates, *code)}


@pytest.mark.parametrize("file", CATALOGS, ids=lambda file: file.parents[1].name)
def test_each_catalog_translates_just_the_messages_in_use_and_keeps_their_markup(file, messages):
    def markup(text):
        return sorted(re.findall(r"%\(\w+\)s|<.*?>", text))

    with file.open("rb") as source:
        catalog = [message for message in read_po(source) if message.id]
    assert {message.id for message in catalog} == messages
    for message in catalog:
        original = message.id[0] if message.pluralizable else message.id
        for text in message.string if message.pluralizable else [message.string]:
            assert text
            assert markup(text) == markup(original)


@pytest.mark.parametrize(
    ("accepted", "tag", "heading"),
    [
        ("de-CH, en;q=0.9", "de", "35 Ergebnisse für „campus“"),
        ("nl, fr;q=0.8, en;q=0.5", "fr", "35 résultats pour « campus »"),
        ("en;q=0.1, es-419", "es", "35 resultados para «campus»"),
        ("zh-CN", "zh", "“campus”：35 条结果"),
        ("nl, de;q=0", "en", "35 results for “campus”"),
        ("*", "en", "35 results for “campus”"),
    ],
)
def test_the_browser_chooses_the_language(untaught, accepted, tag, heading):
    page = in_language(untaught, accepted)
    assert (attributes(page, "html", "lang"), texts(page, "h1")) == ([tag], [heading])
    assert "Accept-Language" in page.vary


@pytest.mark.parametrize(
    "path", ["/", "/search?q=zzqa", "/nowhere", "/dialog", "/dialog/results?q=zzqa"]
)
def test_every_public_page_is_translated(untaught, path):
    [text] = texts(in_language(untaught, "zh", path), "body")
    names = r"Goalsearch|zzqa|\w+\.uni\.example|site:|Esc"
    assert not re.findall("[A-Za-z]{3,}", re.sub(names, "", text))


def test_the_setting_overrules_the_browser_and_must_name_a_translation(tmp_path):
    page = in_language(Campus(tmp_path, interface_language="de"), "fr")
    assert texts(page, "[rel=next]") == ["Weiter"]
    with pytest.raises(InputError, match=r"interface_language.* de, en, es, fr, zh"):
        Campus(tmp_path, interface_language="ar")


def test_the_operator_adds_a_language_or_rewords_ours(tmp_path):
    translate(tmp_path, "ar", {"Next": "التالي"})
    translate(tmp_path, "de", {"Next": "Vor"})
    campus = Campus(tmp_path)
    arabic = in_language(campus, "ar-EG")
    assert (attributes(arabic, "html", "dir"), texts(arabic, "[rel=next]")) == (["rtl"], ["التالي"])
    assert texts(
        in_language(campus, "de", "/search?q=campus&page=2"), "a[rel^=pr], [rel=next]"
    ) == ["Zurück", "Vor"]


@pytest.mark.parametrize(
    ("language", "text"), [("de", "%(pages)s"), ("de", "100%"), ("german", "Vor"), ("de", 'a"\nb')]
)
def test_a_translation_that_would_fail_a_page_is_refused_by_name(tmp_path, language, text):
    translate(tmp_path, language, {"Next": text})
    with pytest.raises(InputError, match=r"goalsearch\.po"):
        Campus(tmp_path, pages=[])


def test_the_plugins_labels_follow_a_hosts_flask_babel_or_else_the_browser(tmp_path):
    plain, own = make_host(tmp_path / "plain"), make_host(tmp_path / "own")
    Babel(own, locale_selector=lambda: "fr_CA")
    for app, label in ((plain, "Verwandt"), (own, "Sur le même sujet")):
        teach(app)
        page = get(app, "/find?q=library", headers={"Accept-Language": "de"})
        assert texts(page, ".goalsuggest-label") == [label]
    assert "babel" not in plain.extensions
    with own.test_request_context():
        assert render_template_string("{{ _('Related') }}") == "Related"
