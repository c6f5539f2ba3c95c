"""Synonyms to propose: what visitors searched for, and clicked, after a search found nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, exists, select, tuple_

from goalstore.schema import clicks, queries, searches
from goalsuggest.log.cursor import visible
from goalsuggest.model.wording import has_operators
from goalsuggest.reports.traffic import Period
from goalsuggest.rules import Rules
from goaltext import fingerprint
from goaltext.units import DAY

NEXT_SECONDS = 120
MIN_VISITORS = 2
"""A single visitor's next query may be about something else."""
MAX_FAILURES = 2000
"""Only so many of the period's latest searches without results are read, to bound the work."""


class Proposal(NamedTuple):
    typed: str
    also: str
    visitors: int


def propose_synonyms(
    connection: Connection, failing: Collection[str], period: Period, rules: Rules
) -> list[Proposal]:
    """For the `failing` queries, less what the rules have or block. The commonest come first."""
    visitors = defaultdict(set)
    for first, second, visitor in _reformulations(connection, failing, period):
        if not (has_operators(first) or has_operators(second)):
            visitors[substitution(first, second)].add(visitor)
    proposals = (
        Proposal(*pair, len(who))
        for pair, who in visitors.items()
        if all(pair) and len(who) >= MIN_VISITORS
        if pair not in rules.synonyms and not any(map(rules.blocks, pair))
    )
    return sorted(proposals, key=lambda proposal: (-proposal.visitors, proposal))


def substitution(first: str, second: str) -> tuple[str, str]:
    """Both queries, less the words that they share at the start and at the end."""
    old, new = first.replace('"', " ").split(), second.replace('"', " ").split()
    for edge in (0, -1):
        while old and new and old[edge] == new[edge]:
            del old[edge], new[edge]
    return " ".join(old), " ".join(new)


def _reformulations(
    connection: Connection, failing: Collection[str], period: Period
) -> Iterator[tuple[str, str, int]]:
    """A query without results, the visitor's next one if that got a click, and the visitor."""
    failed = (
        select(searches, queries.c.text)
        .join(queries, queries.c.id == searches.c.query)
        .where(queries.c.fingerprint.in_(map(fingerprint, failing)), ~queries.c.masked)
        .where(searches.c.hits == 0, visible(searches))
        .where(searches.c.time.between(period.days.start * DAY, period.days.stop * DAY - 1))
        .order_by(searches.c.time.desc())
        .limit(MAX_FAILURES)
        .subquery()
    )
    later = searches.alias().c
    next_seq = (
        select(later.seq)
        .where(later.visitor == failed.c.visitor, later.query != failed.c.query)
        .where(later.time.between(failed.c.time, failed.c.time + NEXT_SECONDS))
        .where(tuple_(later.time, later.seq) > tuple_(failed.c.time, failed.c.seq))
        .order_by(later.time, later.seq)
        .limit(1)
        .correlate(failed)
        .scalar_subquery()
    )
    yield from connection.execute(
        select(failed.c.text, queries.c.text, failed.c.visitor)
        .join_from(failed, searches, searches.c.seq == next_seq)
        .join(queries, queries.c.id == searches.c.query)
        .where(exists().where(clicks.c.search == searches.c.id), ~queries.c.masked)
    )
