"""The operator's name, logo and colour on the pages."""

from urllib.parse import unquote

from flask import Flask, Response, send_file

from goaltext import InputError
from searchapp.installation import Installation

# Only the lightness is adjusted, and only as far as readable text needs.
_ACCENT = """\
@supports (color: oklch(from red l c h)) {{
  :root {{ --accent: oklch(from {colour} min(l, 0.48) c h); }}
  @media (prefers-color-scheme: dark) {{
    :root {{ --accent: oklch(from {colour} max(l, 0.8) min(c, 0.12) h); }}
  }}
}}
"""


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
                "name, as the pages load nothing from other hosts."
            )
        app.add_url_rule("/logo", "logo", lambda: send_file(file))


def readable_url(url: str) -> str:
    return unquote(url.partition("://")[2].removesuffix("/"))


def _stylesheet(css: str) -> Response:
    return Response(css, mimetype="text/css", headers={"Cache-Control": "max-age=300"})
