"""The tables, the same on SQLite and PostgreSQL."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
)

FORMAT = 1

LIVE = 0
"""The batch of events that were not imported."""

metadata = MetaData()

# SQLite only numbers rows through a column that is spelt INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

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

# The serving snapshot, in parts, where nodes share no disk.
snapshot_parts = Table(
    "snapshot_parts",
    metadata,
    Column("snapshot", Text, primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

# "signing" signs links. "visitor" hashes addresses, and is left out of exports and backups.
keys = Table(
    "keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
)

# An unfinished run holds its job's lease until `expires`.
runs = Table(
    "runs",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("job", Text, nullable=False, index=True),
    Column("started", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("finished", Double),
    Column("mark", Text),  # the state of the log when a scheduled run began
    Column("report", Text),  # JSON
    Column("error", Text),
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
