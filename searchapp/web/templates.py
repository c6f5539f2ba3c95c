"""Refusing the operator's own templates at the start, if they would fail the pages."""

import traceback
from collections.abc import Iterator
from pathlib import Path

from flask import Flask
from jinja2 import Environment, TemplateNotFound, TemplateSyntaxError, nodes
from werkzeug.exceptions import InternalServerError

from goaltext import InputError
from searchapp.web.errors import error_page

_REFERENCES = (nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport)


def check_templates(app: Flask) -> None:
    folder = Path(app.root_path, "templates")
    files = sorted(folder.rglob("[!.]*.html"))
    for file in files:  # it grows by the files that these use
        for name in _used_by(file, folder, app.jinja_env):
            if (used := folder / name).is_file() and used not in files:
                files.append(used)
    if files:
        _try_layout(app, folder)


def _used_by(file: Path, folder: Path, jinja: Environment) -> Iterator[str]:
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
        except nodes.Impossible:  # known only when the page is made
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
        pass  # named when its own turn comes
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
