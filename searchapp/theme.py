"""The operator's own name, logo, colour, language and templates, checked at the start."""

import traceback
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

import flask.templating
from flask import Flask, Response, send_file
from flask_babel import Babel
from jinja2 import Environment, TemplateNotFound, TemplateSyntaxError, nodes
from werkzeug.exceptions import InternalServerError

from goalsuggest.web.languages import Languages
from goaltext import InputError
from goaltext.urls import readable_url
from searchapp.installation import Installation
from searchapp.views import error_page

# Only the lightness is adjusted, and only as far as readable text needs.
_ACCENT = """\
@supports (color: oklch(from red l c h)) {{
  :root {{ --accent: oklch(from {colour} min(l, 0.48) c h); }}
  @media (prefers-color-scheme: dark) {{
    :root {{ --accent: oklch(from {colour} max(l, 0.8) min(c, 0.12) h); }}
  }}
}}
"""
_REFERENCES = (nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport)


class Templates(flask.templating.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Each page and each include copies them, which is slow from Jinja's ChainMap.
        return super().make_globals(d) if d else self.globals


def add_branding(app: Flask, installation: Installation) -> None:
    settings = installation.settings
    app.jinja_env.globals["site"] = {
        "name": settings.site_name,
        "notice": settings.notice,
        "logo": bool(settings.logo),
        "accent": bool(settings.accent_colour),
    }
    app.add_template_filter(readable_url)
    if settings.accent_colour:
        css = _ACCENT.format(colour=settings.accent_colour)
        app.add_url_rule("/accent.css", "accent", lambda: _stylesheet(css))
    if settings.logo:
        file = installation.folder / settings.logo
        if not file.is_file():
            raise InputError(
                f"logo: there is no file {file}. Put the image in the data folder and give its "
                "name."
            )
        app.add_url_rule("/logo", "logo", lambda: send_file(file))


def add_languages(app: Flask, languages: Languages) -> None:
    Babel(app, locale_selector=lambda: languages.of_browser().locale)

    @app.context_processor
    def translating() -> dict[str, object]:
        language = languages.of_browser()
        _, ngettext = language.gettext, language.ngettext
        return {"language": language, "_": _, "gettext": _, "ngettext": ngettext}


def _stylesheet(css: str) -> Response:
    return Response(css, mimetype="text/css", headers={"Cache-Control": "max-age=300"})


def check_templates(app: Flask) -> None:
    """Refuse to start on a template of the operator's that would fail a page."""
    folder = Path(app.root_path, "templates")
    files = sorted(folder.rglob("[!.]*.html"))
    for file in files:  # the list grows as references are found
        for name in _references(file, folder, app.jinja_env):
            if (used := folder / name).is_file() and used not in files:
                files.append(used)
    if files:
        _try_layout(app, folder)


def _references(file: Path, folder: Path, jinja: Environment) -> Iterator[str]:
    """Compile a template, and give the names that it extends, includes or imports."""
    try:
        tree = jinja.parse(file.read_text(encoding="utf-8"))
        jinja.compile(tree)  # finds unknown filters
    except TemplateSyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.message}") from error
    except (OSError, UnicodeError) as error:
        raise InputError(f"{file} cannot be read as UTF-8 text: {error}.") from error
    for node in tree.find_all(_REFERENCES):
        try:
            named = node.template.as_const(nodes.EvalContext(jinja))  # type: ignore[attr-defined]
        except nodes.Impossible:  # computed while rendering
            continue
        names = [str(name) for name in (named if isinstance(named, list | tuple) else [named])]
        place = f"{file}, line {node.lineno}"
        if isinstance(node, nodes.Extends) and folder / names[0] == file:
            raise InputError(f"{place}: it extends itself. Copy our template, and edit the copy.")
        if not (getattr(node, "ignore_missing", False) or any(_exists(n, jinja) for n in names)):
            raise InputError(f"{place}: there is no template {' or '.join(names)} in {folder}.")
        yield from names


def _exists(name: str, jinja: Environment) -> bool:
    try:
        jinja.get_template(name)
    except TemplateNotFound:
        return False
    except (TemplateSyntaxError, OSError, UnicodeError):
        pass  # it exists, and its own check reports the fault
    return True


def _try_layout(app: Flask, folder: Path) -> None:
    """The error page shares the layout. If it fails, no other failure can be explained."""
    try:
        with app.test_request_context():
            error_page(InternalServerError())
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [
            f"{f.filename}, line {f.lineno}" for f in frames if f.filename.startswith(str(folder))
        ]
        place = own[-1] if own else folder
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
