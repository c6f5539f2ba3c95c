"""A page's place among the sites, by which hits are scoped and counted."""

from goaltext import Site
from goaltext.urls import host_and_path


def place(url: str) -> str:
    """The page's host and path, spelt so that a section's pages all start with its `prefix`."""
    host, path = host_and_path(url)
    return f"{host}{path.lower()}/"


def prefix(site: Site) -> str:
    """How the path starts, in the place of every page that `site` covers."""
    return f"{site.path.lower()}/"


def section(url: str) -> str | None:
    """The host and first folder of the page, if it is in a folder."""
    host, path = host_and_path(url)
    folder, slash, _ = path[1:].partition("/")
    return f"{host}/{folder.lower()}" if folder and slash else None
