"""Where the pages are kept, and in which language they are read."""

from dataclasses import dataclass
from pathlib import Path

from goalindex.model import SearchIndex
from goaltext import InputError


@dataclass(frozen=True)
class IndexSettings:
    language: str = "english"
    """The Snowball stemmer to use, or "none"."""
    index_url: str = ""
    """An OpenSearch server, or several with commas between. Without one the index is embedded."""
    index_name: str = "goalsearch"
    index_shards: int = 1
    index_replicas: int = 1
    index_user: str = ""
    index_password: str = ""
    index_ca_file: str = ""
    """The certificate authority to trust, where the server's is not a public one."""


def open_index(folder: Path, settings: IndexSettings) -> SearchIndex:
    """The index at `settings.index_url` or, without one, in `folder`."""
    if not settings.index_url:
        from goalindex.embedded.index import Index

        return Index(folder, settings.language)
    try:
        from goalindex.opensearch import OpenSearchIndex
    except ModuleNotFoundError as error:
        raise InputError(
            "index_url needs the opensearch extra: pip install opensearch-py"
        ) from error
    return OpenSearchIndex(settings.index_url, settings)
