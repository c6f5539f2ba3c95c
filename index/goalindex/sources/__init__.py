"""Pages from files and responses. `formats.py` lists the kinds of document that are read."""

from goalindex.sources.files import read_pages, size_of
from goalindex.sources.rows import read_page

__all__ = ["read_page", "read_pages", "size_of"]
