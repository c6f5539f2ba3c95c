"""The commands that fill, repair and search the index."""

from __future__ import annotations

import html
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from goaltext import canonical_url, parse
from goaltext.units import counted
from searchapp.cli.base import embed_pages, pass_existing, pass_installation, progress_bar
from searchapp.cli.suggesting import score_in_words

if TYPE_CHECKING:
    from searchapp.answer import Answer
    from searchapp.installation import Installation

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--base-url", metavar="URL", help="Where the folder or file is published.")
@click.option("--encoding", metavar="NAME", help="The files' encoding, if it is not UTF-8.")
@pass_installation
def add(
    installation: Installation,
    paths: tuple[Path, ...],
    base_url: str | None,
    encoding: str | None,
) -> None:
    """Add or replace pages from files.

    Each path is a table of url, title and body in JSON Lines, CSV or Excel, or a document or a
    folder of them: HTML, Markdown, text, PDF, Word, PowerPoint or Excel.
    """
    from goalindex.sources import read_pages, size_of

    index = installation.index
    skips: list[str] = []
    with progress_bar("Adding", sum(map(size_of, paths)), "B") as bar:
        added = index.add(
            page
            for path in paths
            for page in read_pages(
                path,
                base_url,
                encoding=encoding,
                url_labels=installation.settings.url_labels,
                progress=bar.update,
                skipped=skips.append,
            )
        )
    for skip in skips:
        click.echo(skip, err=True)
    if skips and not added:
        raise click.ClickException("None of the files could be added.")
    click.echo(f"Added {counted(added, 'page')}. The index holds {index.count():,}.")
    embed_pages(installation)


@click.command()
@click.argument("urls", nargs=-1, required=True)
@pass_existing
def remove(installation: Installation, urls: tuple[str, ...]) -> None:
    """Remove pages from the index."""
    index = installation.index
    addresses = list(dict.fromkeys(map(canonical_url, urls)))
    absent = [url for url in addresses if index.title(url) is None]
    click.echo(f"Removed {counted(index.remove(addresses), 'page')}.")
    for url in absent:
        click.echo(f"{url} was not in the index.", err=True)


@click.command()
@pass_existing
def reindex(installation: Installation) -> None:
    """Rebuild the index beside the live one, and swap them."""
    lost = installation.index.reindex()
    click.echo(f"Reindexed {installation.index.count():,} pages.")
    if lost:
        click.echo(f"{lost:,} pages were past repair. Add or crawl them again.", err=True)


# Unknown options are words, so that `goalsearch search fees -law` excludes `law`.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--page", default=1, type=click.IntRange(min=1), help="The page of results.")
@click.option("--exact", is_flag=True, help="Search for the words as typed, even if misspelt.")
@click.option("--json", "as_json", is_flag=True, help="Print what /api/search answers.")
@click.option("--explain", is_flag=True, help="Say why each hit stands where it does.")
@pass_existing
def search(
    installation: Installation,
    words: tuple[str, ...],
    page: int,
    exact: bool,
    as_json: bool,
    explain: bool,
) -> None:
    """Search as a visitor would, without logging it."""
    from searchapp.answer import answer_query, explain_ranking
    from searchapp.options import Options

    query, options = parse(" ".join(words)), Options(exact=exact)
    answer = answer_query(installation, query, page, options=options)
    if as_json:
        click.echo(json.dumps(answer.as_json(), indent=2, ensure_ascii=False))
        return
    _print_summary(answer)
    explained = explain_ranking(installation, query, page, options).hits if explain else ()
    scores = {hit.url: score_in_words(hit) for hit in explained}
    for hit in answer.found.hits:
        click.secho(f"\n{_printable(hit.title or hit.url)}", bold=True)
        click.secho(hit.section.url if hit.section else hit.url, fg="green")
        click.echo(_highlighted(hit.snippet))
        if hit.url in scores:
            click.secho(scores[hit.url], dim=True)
    if not answer.found.total and not installation.index.count():
        click.echo(
            f"{installation.folder} has no pages. Use `goalsearch crawl` or `goalsearch add`."
        )


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--base-url", metavar="URL", help="What the file's paths are relative to.")
@click.option("--encoding", metavar="NAME", help="The file's encoding, if it is not UTF-8.")
@click.option("--worst", default=10, type=click.IntRange(min=0), help="How many queries to list.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores and every query's rank.")
@pass_existing
def evaluate(
    installation: Installation,
    file: Path,
    base_url: str | None,
    encoding: str | None,
    worst: int,
    as_json: bool,
) -> None:
    """Score the results for queries whose right pages you know.

    FILE has lines of {"query": "…", "paths": ["…"]}, or is a table with those columns.
    """
    from searchapp import evaluation

    judged = evaluation.read_judged(file, installation, base_url, encoding)
    ranks = evaluation.ranks(judged, evaluation.results_page(installation))
    scores = evaluation.scores(ranks)
    if as_json:
        listed = [
            {"query": one.query, "rank": rank} for one, rank in zip(judged, ranks, strict=True)
        ]
        click.echo(json.dumps(scores | {"queries": listed}, indent=2, ensure_ascii=False))
        return
    click.echo(f"Queries    {len(judged):,}")
    for name, score in scores.items():
        click.echo(f"{name:<10} {score:.3f}")
    if absent := sum(not one.urls for one in judged):
        click.echo(f"For {absent:,} of them, no right page is in the index.", err=True)
    missed = [(rank, one) for rank, one in zip(ranks, judged, strict=True) if rank != 1]
    missed.sort(key=lambda pair: 1 / pair[0] if pair[0] else 0)  # by reciprocal rank
    if missed[:worst]:
        click.echo("\nThe worst, by the rank of their first right page:")
    for rank, (query, urls) in missed[:worst]:
        click.echo(f"{rank or '>10':>4}  {_printable(query)}  {min(urls, default='')}")


def _print_summary(answer: Answer) -> None:
    found, advice = answer.found, answer.search.advice
    count = counted(found.total, "result")
    count += f", {found.by_meaning:,} of them by meaning" if found.by_meaning else ""
    click.echo(f"No page has every word. {count}" if found.partial else count)
    if found.correction:
        label = "Showing results for" if found.corrected else "Did you mean"
        click.echo(f"{label}: {_printable(found.correction)}")
    if found.excluded:
        click.echo(f"Left out pages with: {_printable(', '.join(found.excluded))}")
    if advice.destination:
        click.echo(f"Go straight to: {advice.destination.url}")
    for suggestion in advice.suggestions:
        click.echo(f"Try: {_printable(suggestion.query)} ({suggestion.kind})")


def _highlighted(snippet: str) -> str:
    bold = re.sub(
        "<mark>(.*?)</mark>", lambda mark: click.style(mark[1], bold=True), _printable(snippet)
    )
    return html.unescape(bold)


def _printable(text: str) -> str:
    """Without control characters, which a terminal would act on."""
    return _CONTROL.sub(" ", text)
