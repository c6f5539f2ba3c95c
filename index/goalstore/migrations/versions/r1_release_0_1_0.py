"""What release 0.1.0 stored. It created some tables on first use, so any may be there already."""

from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    SmallInteger,
    Text,
    UniqueConstraint,
)

revision = "1"
down_revision = None

Serial = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    _create_log()
    _create_jobs_and_controls()
    _create_derived()
    _create_crawler()


def _create_log() -> None:
    _table("meta", _key("name", Text), *_required(value=Text))
    _table(
        "queries",
        _serial("id", Serial),
        *_required(fingerprint=BigInteger, text=Text, masked=Boolean),
        UniqueConstraint("fingerprint"),
    )
    _table(
        "pages",
        _serial("id", Serial),
        *_required(fingerprint=BigInteger, url=Text),
        UniqueConstraint("fingerprint"),
    )
    _table(
        "batches",
        _serial("id", Serial),
        *_required(source=Text, started=BigInteger),
        *_optional(finished=BigInteger),
    )
    _table(
        "searches",
        _serial("seq", Serial),
        *_required(id=BigInteger, batch=Integer, time=BigInteger, visitor=BigInteger),
        *_required(query=Integer, origin=SmallInteger, scope=Text),
        *_optional(hits=Integer, intent=Text, strategy=Text, experiment=Integer),
        *_required(shown_count=SmallInteger),
        *_optional(shown=Text, parent=BigInteger),
        UniqueConstraint("id"),
    )
    op.create_index("ix_searches_time", "searches", ["time"], if_not_exists=True)
    _table(
        "clicks",
        _serial("seq", Serial),
        *_required(search=BigInteger, batch=Integer, time=BigInteger, searched=BigInteger),
        *_required(visitor=BigInteger, query=Integer, origin=SmallInteger, page=Integer),
        *_optional(position=Integer),
        UniqueConstraint("search", "page"),
    )
    _table("seeds", _key("query", Integer), *_required(count=BigInteger))
    _table("keys", _key("name", Text), *_required(value=Text, created=BigInteger))


def _create_jobs_and_controls() -> None:
    _table(
        "runs",
        _serial("id", Serial),
        *_required(job=Text, started=Double, expires=Double),
        *_optional(finished=Double, mark=Text, report=Text, error=Text),
    )
    op.create_index("ix_runs_job", "runs", ["job"], if_not_exists=True)
    _table(
        "jobs",
        _key("name", Text),
        *_optional(seconds=Double, only_on_new_events=Boolean, scheduled=Double, requested=Boolean),
    )
    _table(
        "rules",
        _serial("id", Integer),
        *_required(kind=Text, phrase=Text, target=Text),
        *_optional(ends=BigInteger),
    )
    _table(
        "experiments",
        _serial("id", Integer),
        *_required(shares=JSON, started=BigInteger),
        *_optional(stopped=BigInteger),
    )


def _create_derived() -> None:
    _table(
        "snapshot_parts",
        _key("snapshot", Text),
        _key("part", Integer),
        *_required(content=LargeBinary),
    )
    _table("report_parts", _serial("id", Integer), *_required(content=LargeBinary))
    _table("report_manifest", _key("format", Integer), *_required(content=Text))


def _create_crawler() -> None:
    _table("crawl_format", _key("format", Integer))
    _table(
        "crawl_sites",
        _key("url", Text),
        *_required(include=JSON, exclude=JSON, round=Integer, interrupted=Boolean),
        *_optional(crawled=BigInteger),
        *_required(warnings=JSON),
    )
    _table(
        "crawl_urls",
        _key("url", Text),
        *_required(site=Text, round=Integer, depth=Integer, source=Text, outcome=Text),
        *_required(reason=Text, failure=Text, target=Text, etag=Text, modified=Text),
        *_required(digest=Text, anchors=Text, indexed=Boolean),
    )
    _table("crawl_links", _key("url", Text), *_required(links=LargeBinary))


def _table(name: str, key: Column[Any], *rest: Any) -> None:
    numbered = key.autoincrement is True
    op.create_table(name, key, *rest, if_not_exists=True, sqlite_autoincrement=numbered)


def _serial(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=True)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind) for name, kind in kinds.items()]
