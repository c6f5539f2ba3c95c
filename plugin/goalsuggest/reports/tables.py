"""Where the rollups are kept. They are derived from the log, and come back if deleted."""

from sqlalchemy import Column, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# One packed tally for each layout and day. A part never changes: a new one takes its place.
parts = Table(
    "report_parts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# A single row, which says what has been counted and into which parts.
manifest = Table(
    "report_manifest",
    metadata,
    Column("format", Integer, primary_key=True, autoincrement=False),
    Column("content", Text, nullable=False),
)
