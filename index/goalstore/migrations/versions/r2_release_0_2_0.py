"""From release 0.1.0 to 0.2.0, one function for each group of tables."""

import re

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, Integer, LargeBinary, Text, false, text

from goalstore.migrations.crawl_sentences import replace_sentences

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _upgrade_log()
    _upgrade_runs()
    _add_logins()
    _replace_reports()
    _upgrade_crawler()
    _add_tuning()
    _add_learning()


def _upgrade_log() -> None:
    op.execute("DELETE FROM meta WHERE name = 'format'")
    op.add_column("batches", Column("visitor_key_id", Text))
    op.add_column("batches", Column("simulated", Boolean, nullable=False, server_default=false()))
    op.execute("UPDATE batches SET simulated = TRUE WHERE source LIKE 'simulated%'")
    # A source ended with its key's id, in hexadecimal with letters for the digits.
    digits = str.maketrans("ghijklmnop", "0123456789")
    split = text("UPDATE batches SET source = :source, visitor_key_id = :key WHERE id = :id")
    connection = op.get_bind()
    for batch, source in connection.execute(text("SELECT id, source FROM batches")).all():
        if found := re.fullmatch(r"(.*) \(key ([a-p]{10})\)", source):
            values = {"id": batch, "source": found[1], "key": found[2].translate(digits)}
            connection.execute(split, values)


def _upgrade_runs() -> None:
    op.alter_column("runs", "mark", new_column_name="cursor")
    op.alter_column("runs", "error", new_column_name="detail")
    op.add_column("runs", Column("failure", Text))
    op.execute("UPDATE runs SET cursor = NULL")
    op.execute("UPDATE runs SET failure = 'error' WHERE detail IS NOT NULL")


def _add_logins() -> None:
    op.create_table(
        "admin_sessions",
        Column("id", Text, primary_key=True),
        Column("expires", Double, nullable=False),
    )
    op.create_table(
        "admin_guesses",
        Column("client", Text, primary_key=True),
        Column("made", Integer, nullable=False),
        Column("expires", Double, nullable=False),
    )


def _replace_reports() -> None:
    op.drop_table("report_parts")
    op.drop_table("report_manifest")
    for table, ids, counts in (
        ("report_queries", ["day", "query"], ["searches", "clicked", "empty"]),
        ("report_pages", ["day", "page"], ["clicks"]),
        ("report_sites", ["day"], ["searches", "clicked", "empty", "clicks"]),
    ):
        op.create_table(
            table,
            *(Column(name, Integer, primary_key=True) for name in ids),
            Column("site", Text, primary_key=True),
            *(Column(name, Integer, nullable=False) for name in counts),
            sqlite_with_rowid=False,
        )
    # A new epoch makes the job that fills them due, even if no search comes.
    op.execute("UPDATE meta SET value = value || '2' WHERE name = 'epoch'")


def _upgrade_crawler() -> None:
    op.drop_table("crawl_format")
    op.create_table(
        "crawl_pending",
        Column("url", Text, primary_key=True),
        Column("page", LargeBinary, nullable=False),
    )
    op.alter_column("crawl_sites", "warnings", new_column_name="problems")
    op.alter_column("crawl_urls", "outcome", new_column_name="state")
    for name in ("reason_detail", "failure_detail"):
        op.add_column("crawl_urls", Column(name, Text, nullable=False, server_default=""))
    replace_sentences(op.get_bind())
    # Have the next crawl download every page, as pages now have sections, dates and more.
    op.execute("UPDATE crawl_urls SET etag = '', modified = ''")
    op.execute("UPDATE crawl_sites SET interrupted = FALSE")


def _add_tuning() -> None:
    op.add_column("rules", Column("title", Text, nullable=False, server_default=""))
    op.create_table(
        "crawl_orders",
        Column("id", Integer, primary_key=True),
        Column("action", Text, nullable=False),
        Column("url", Text, nullable=False),
        Column("patterns", JSON),
        sqlite_autoincrement=True,
    )


def _add_learning() -> None:
    op.add_column("searches", Column("first_host", Text))
    op.create_table(
        "crawl_moves",
        Column("url", Text, primary_key=True),
        Column("target", Text, nullable=False),
    )
