"""Where the pages are kept, and in which language they are read."""

from dataclasses import dataclass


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
    embedding_model: str = ""
    """To search by meaning too: a model's name on Hugging Face, or its folder."""
