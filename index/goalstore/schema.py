"""Every table, the same on SQLite and PostgreSQL.

A new database is created from this file, and an older one is upgraded by `migrations/`. So each
change here needs its counterpart in the newest revision, or in a new one if that is released.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    String,
    Table,
    Text,
    UniqueConstraint,
    false,
)

REVISION = "2"

LIVE = 0
"""The batch of events that were not imported."""

metadata = MetaData()

# SQLite only numbers rows through a column that is spelt INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

# Alembic's table, under a name that leaves `alembic_version` to a host app in the same database.
version = Table("goalsearch_version", metadata, Column("version_num", String(32), primary_key=True))

# --- The log ---

# Facts about the log as a whole. "epoch" changes whenever events are deleted.
meta = Table(
    "meta",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# Events name queries and pages by small, dense numbers, which a recompute uses as array indexes.
queries = Table(
    "queries",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("fingerprint", BigInteger, nullable=False, unique=True),
    Column("text", Text, nullable=False),
    Column("masked", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

pages = Table(
    "pages",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("fingerprint", BigInteger, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    sqlite_autoincrement=True,
)

# An import's rows are invisible until its batch is finished.
batches = Table(
    "batches",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("source", Text, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("finished", BigInteger),
    Column("visitor_key_id", Text),  # which key hashed its visitors, if it was one of ours
    Column("simulated", Boolean, nullable=False, server_default=false()),
    sqlite_autoincrement=True,
)

searches = Table(
    "searches",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("id", BigInteger, nullable=False, unique=True),
    Column("batch", Integer, nullable=False),
    Column("time", BigInteger, nullable=False, index=True),
    Column("visitor", BigInteger, nullable=False),
    Column("query", Integer, nullable=False),
    Column("origin", SmallInteger, nullable=False),
    Column("scope", Text, nullable=False),
    Column("hits", Integer),
    Column("intent", Text),
    Column("strategy", Text),
    Column("experiment", Integer),
    Column("shown_count", SmallInteger, nullable=False),
    Column("shown", Text),  # JSON: [[query, kind], …]
    Column("parent", BigInteger),
    Column("first_host", Text),
    sqlite_autoincrement=True,
)

# A click repeats its search's time, visitor, query and origin, so that a recompute needs no join.
clicks = Table(
    "clicks",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("search", BigInteger, nullable=False),
    Column("batch", Integer, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("searched", BigInteger, nullable=False),
    Column("visitor", BigInteger, nullable=False),
    Column("query", Integer, nullable=False),
    Column("origin", SmallInteger, nullable=False),
    Column("page", Integer, nullable=False),
    Column("position", Integer),
    UniqueConstraint("search", "page"),
    sqlite_autoincrement=True,
)

# Query counts from elsewhere, such as Search Console. They only seed completions.
seeds = Table(
    "seeds",
    metadata,
    Column("query", Integer, primary_key=True, autoincrement=False),
    Column("count", BigInteger, nullable=False),
)

# "signing" signs links. "visitor" hashes addresses, and is left out of exports and backups.
keys = Table(
    "keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
)

# --- Jobs ---

# An unfinished run holds its job's lease until `expires`.
runs = Table(
    "runs",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("job", Text, nullable=False, index=True),
    Column("started", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("finished", Double),
    Column("cursor", Text),  # JSON: the end of the log when a scheduled run began
    Column("report", Text),  # JSON
    Column("failure", Text),  # a code, unless the run succeeded
    Column("detail", Text),  # of the failure: a task's error message, a signal or a time limit
    sqlite_autoincrement=True,
)

# What the schedulers know of each job, so that any process can tell its status.
jobs = Table(
    "jobs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("seconds", Double),
    Column("only_on_new_events", Boolean),
    Column("scheduled", Double),  # when a scheduler last showed that it is alive
    Column("requested", Boolean),
)

# --- What the operator sets ---

rules = Table(
    "rules",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("phrase", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("ends", BigInteger),
    Column("title", Text, nullable=False, server_default=""),
    sqlite_autoincrement=True,
)

experiments = Table(
    "experiments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("shares", JSON, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("stopped", BigInteger),
    sqlite_autoincrement=True,
)

# --- The admin's logins ---

admin_sessions = Table(
    "admin_sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

admin_guesses = Table(
    "admin_guesses",
    metadata,
    Column("client", Text, primary_key=True),
    Column("made", Integer, nullable=False),
    Column("expires", Double, nullable=False),
)

# --- Derived from the log ---

# The serving snapshot, in parts, where nodes share no disk.
snapshot_parts = Table(
    "snapshot_parts",
    metadata,
    Column("snapshot", Text, primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

# The reports' counts for each day since 1970 (UTC). `site` is a host, or empty for none.
report_queries = Table(
    "report_queries",
    metadata,
    Column("day", Integer, primary_key=True),
    Column("query", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    *(Column(name, Integer, nullable=False) for name in ("searches", "clicked", "empty")),
    sqlite_with_rowid=False,
)

report_pages = Table(
    "report_pages",
    metadata,
    Column("day", Integer, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("clicks", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# The totals of those two.
report_sites = Table(
    "report_sites",
    metadata,
    Column("day", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    *(Column(name, Integer, nullable=False) for name in ("searches", "clicked", "empty", "clicks")),
    sqlite_with_rowid=False,
)

# --- The crawler ---

# The fields of a CrawlSite.
crawl_sites = Table(
    "crawl_sites",
    metadata,
    Column("url", Text, primary_key=True),
    Column("include", JSON, nullable=False),
    Column("exclude", JSON, nullable=False),
    Column("round", Integer, nullable=False),
    Column("interrupted", Boolean, nullable=False),
    Column("crawled", BigInteger),
    Column("problems", JSON, nullable=False),
)

# What the console has asked of the crawl job: the fields of an Order.
crawl_orders = Table(
    "crawl_orders",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("action", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("patterns", JSON),
    sqlite_autoincrement=True,
)

# The fields of a UrlRecord. `reason` and `failure` are codes, each with its detail.
crawl_urls = Table(
    "crawl_urls",
    metadata,
    Column("url", Text, primary_key=True),
    Column("site", Text, nullable=False),
    Column("round", Integer, nullable=False),
    Column("depth", Integer, nullable=False),
    *(
        Column(name, Text, nullable=False)
        for name in ("source", "state", "reason", "failure", "target", "etag", "modified")
    ),
    Column("digest", Text, nullable=False),
    Column("anchors", Text, nullable=False),
    Column("indexed", Boolean, nullable=False),
    Column("reason_detail", Text, nullable=False, server_default=""),
    Column("failure_detail", Text, nullable=False, server_default=""),
)

# Each page's links as compressed JSON, so that an unchanged page can be followed unread.
crawl_links = Table(
    "crawl_links",
    metadata,
    Column("url", Text, primary_key=True),
    Column("links", LargeBinary, nullable=False),
)

# Where pages that were in the index have gone. It outlasts their rows in `crawl_urls`.
crawl_moves = Table(
    "crawl_moves",
    metadata,
    Column("url", Text, primary_key=True),
    Column("target", Text, nullable=False),
)

# New and changed pages as compressed JSON, until their crawl has been reviewed.
crawl_pending = Table(
    "crawl_pending",
    metadata,
    Column("url", Text, primary_key=True),
    Column("page", LargeBinary, nullable=False),
)
