"""Searching from the command line."""

import html
import json
import re
from typing import TYPE_CHECKING

import click

from searchapp.cli.options import pass_existing

if TYPE_CHECKING:
    from searchapp.answer import Answer
    from searchapp.installation import Installation

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


# Unknown options are words, so that `goalsearch search fees -law` excludes `law`.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--page", default=1, type=click.IntRange(min=1), help="The page of results.")
@click.option("--json", "as_json", is_flag=True, help="Print what /api/search answers.")
@pass_existing
def search(installation: "Installation", words: tuple[str, ...], page: int, as_json: bool) -> None:
    """Search as a visitor would, without logging it."""
    from searchapp.answer import unlogged_answer

    answer = unlogged_answer(installation, " ".join(words), page)
    if as_json:
        click.echo(json.dumps(answer.as_json(), indent=2, ensure_ascii=False))
        return
    _print_summary(answer)
    for hit in answer.found.hits:
        click.secho(f"\n{_plain(hit.title or hit.url)}", bold=True)
        click.secho(hit.url, fg="green")
        click.echo(_highlighted(hit.snippet))
    if not answer.found.total and not installation.index.count():
        click.echo(
            f"{installation.folder} has no pages. Use `goalsearch crawl` or `goalsearch add`."
        )


def _print_summary(answer: "Answer") -> None:
    found, advice = answer.found, answer.search.advice
    count = f"{found.total:,} result{'' if found.total == 1 else 's'}"
    click.echo(f"No page has every word. {count} with some of them" if found.partial else count)
    if answer.correction:
        click.echo(f"Did you mean: {_plain(answer.correction)}")
    if advice.destination:
        click.echo(f"Go straight to: {advice.destination.url}")
    for suggestion in advice.suggestions:
        click.echo(f"Try: {_plain(suggestion.query)} ({suggestion.kind})")


def _highlighted(snippet: str) -> str:
    bold = re.sub(
        "<mark>(.*?)</mark>", lambda mark: click.style(mark[1], bold=True), _plain(snippet)
    )
    return html.unescape(bold)


def _plain(text: str) -> str:
    """A page's text must not drive the terminal."""
    return _CONTROL.sub(" ", text)
