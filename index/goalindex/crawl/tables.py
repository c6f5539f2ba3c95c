"""The crawler's tables, the same on SQLite and PostgreSQL."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

FORMAT = 1

metadata = MetaData()

formats = Table(
    "crawl_format", metadata, Column("format", Integer, primary_key=True, autoincrement=False)
)

# The fields of a CrawlSite.
sites = Table(
    "crawl_sites",
    metadata,
    Column("url", Text, primary_key=True),
    Column("include", JSON, nullable=False),
    Column("exclude", JSON, nullable=False),
    Column("round", Integer, nullable=False),
    Column("interrupted", Boolean, nullable=False),
    Column("crawled", BigInteger),
    Column("warnings", JSON, nullable=False),
)

# The fields of a Record.
records = Table(
    "crawl_urls",
    metadata,
    Column("url", Text, primary_key=True),
    Column("site", Text, nullable=False),
    Column("round", Integer, nullable=False),
    Column("depth", Integer, nullable=False),
    *(
        Column(name, Text, nullable=False)
        for name in ("source", "outcome", "reason", "failure", "target", "etag", "modified")
    ),
    Column("digest", Text, nullable=False),
    Column("anchors", Text, nullable=False),
    Column("indexed", Boolean, nullable=False),
)

# Each page's links as compressed JSON, so that an unchanged page can be followed unread.
links = Table(
    "crawl_links",
    metadata,
    Column("url", Text, primary_key=True),
    Column("links", LargeBinary, nullable=False),
)

# New and changed pages as compressed JSON, until their crawl has been reviewed.
pending = Table(
    "crawl_pending",
    metadata,
    Column("url", Text, primary_key=True),
    Column("page", LargeBinary, nullable=False),
)

# The fields of a Fault.
faults = Table(
    "crawl_faults",
    metadata,
    Column("url", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("crawls", Integer, nullable=False),
)
