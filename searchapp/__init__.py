"""The search app, its settings and the command line: wiring, and no algorithms."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flask import Flask


def create_app(data_dir: str | Path | None = None) -> "Flask":
    """The app on a data folder, for any WSGI server: `gunicorn 'searchapp:create_app()'`."""
    # Imported late, as the command line lives in this package too and must start quickly.
    from searchapp.app import build_app
    from searchapp.installation import Installation

    return build_app(Installation(data_dir))
