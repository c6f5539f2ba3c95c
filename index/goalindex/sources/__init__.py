"""Pages from files and responses. `formats.py` lists the kinds of document that are read."""

from goalindex.sources.files import read_pages, size_of

__all__ = ["read_pages", "size_of"]
