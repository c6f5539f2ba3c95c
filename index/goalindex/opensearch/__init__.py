"""The index on an OpenSearch cluster. Analysis stays on our side, so both indexes match alike."""

from goalindex.opensearch.index import OpenSearchIndex

__all__ = ["OpenSearchIndex"]
