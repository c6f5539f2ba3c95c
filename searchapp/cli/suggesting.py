"""The commands that look at suggestions: suggest, recompute and replay."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

import click

from goalsuggest import STRATEGIES, Advice, Explanation, RankedHit, Ranking, Strategy
from goaltext import parse
from searchapp.cli.base import pass_existing, utc_time

if TYPE_CHECKING:
    from goalsuggest.replay import Interval
    from searchapp.installation import Installation


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--strategy", type=click.Choice(STRATEGIES), help="In place of the configured one.")
@click.option("--explain", is_flag=True, help="Give the evidence, the near misses and the ranking.")
@pass_existing
def suggest(
    installation: Installation, query: tuple[str, ...], strategy: Strategy | None, explain: bool
) -> None:
    """Show a query's intent and suggestions."""
    from searchapp.answer import explain_ranking

    suggester, asked = installation.suggester, parse(" ".join(query))
    if not installation.index.count():
        click.echo("The index is empty, so this is from the log alone.", err=True)
        suggester.catalog = None
    ranking = explain_ranking(installation, asked)
    if explain:
        _print_explanation(suggester.explain(asked, strategy, corrected=ranking.corrected), ranking)
    else:
        advice = suggester.suggest(asked, strategy, corrected=ranking.corrected)
        _print_advice(advice, sources=False)


@click.command()
@click.option(
    "--as-of", type=utc_time, metavar="TIME", help="Study a past moment. Later events are left out."
)
@pass_existing
def recompute(installation: Installation, as_of: datetime | None) -> None:
    """Recompute intents and suggestions now."""
    result = installation.suggester.recompute(as_of)
    intents = ", ".join(f"{count:,} {intent}" for intent, count in result.intents.items())
    click.echo(
        f"Read {result.events_read:,} events. As of {result.as_of:%Y-%m-%d %H:%M} UTC: {intents}."
    )


@click.command()
@click.option("--from", "first", type=utc_time, metavar="DATE", required=True, help="First day.")
@click.option("--to", "last", type=utc_time, metavar="DATE", help="Last day.  [default: the log's]")
@pass_existing
def replay(installation: Installation, first: datetime, last: datetime | None) -> None:
    """Score each strategy on your own log, each day by a model of the days before."""
    from goalsuggest.replay import replay

    suggester = installation.suggester
    scores = replay(
        suggester.database, suggester.settings, first.date(), last.date() if last else None
    )
    line = "{:9} {:13} {:>9}  {:22} {:22} {:22} {}".format
    click.echo(line("strategy", "queries", "searches", "coverage", "rescue rate", "yield", "MRR@5"))
    for score in scores:
        rates = map(_rate, (score.coverage, score.rescue_rate, score.yield_, score.mrr))
        click.echo(line(score.strategy, score.group, f"{score.searches:,}", *rates))
    click.echo("\nIn brackets: 95% intervals. docs/suggestions.md defines the measures.")


def score_in_words(hit: RankedHit) -> str:
    reasons = ", ".join(f"{signal} {points:+.1f}" for signal, points in hit.reasons.items())
    return f"{hit.score:.1f} points: {reasons or 'past the best few dozen, by its words alone'}"


def _rate(rate: Interval | None) -> str:
    return f"{rate.estimate:.3f} [{rate.low:.3f}, {rate.high:.3f}]" if rate else "-"


def _print_advice(advice: Advice, sources: bool) -> None:
    click.echo(f"Intent: {advice.intent}")
    if advice.destination:
        click.echo(f"Destination: {advice.destination.url}")
    click.echo("Suggestions:" if advice.suggestions else "No suggestions.")
    for suggestion in advice.suggestions:
        why = f": {suggestion.source}" if sources else ""
        click.echo(f"  {suggestion.query}  ({suggestion.kind}{why})")


def _print_explanation(explanation: Explanation, ranking: Ranking) -> None:
    _print_advice(explanation.advice, sources=True)
    moment = explanation.as_of
    click.echo(f"Snapshot: {moment:%Y-%m-%d %H:%M} UTC" if moment else "There is no snapshot yet.")
    sections = {
        f"Evidence, by {explanation.strategy}": explanation.evidence,
        "Clicks": [f"{count:,}  {url}" for url, count in explanation.clicks.items()],
        "Likely pages": [
            f"{page.likelihood:.0%}  {page.url}  (boost {page.boost:.1f})"
            for page in explanation.pages
        ],
        "Learned from": explanation.sources,
        "Hits": [f"{hit.url}  {score_in_words(hit)}" for hit in ranking.hits],
        "Near misses": [f"{miss.query}: {miss.reason}" for miss in explanation.near_misses],
    }
    for heading, lines in sections.items():
        if lines:
            click.echo("\n  ".join([f"{heading}:", *lines]))
