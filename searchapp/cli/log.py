"""Commands that bring searches and clicks into the log, and take them out."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from goaltext import InputError
from goaltext.units import counted
from searchapp.cli.base import data_option, pass_existing, pass_installation, progress_bar, utc_time

if TYPE_CHECKING:
    from searchapp.installation import Installation


@click.group()
@data_option
def log() -> None:
    """Import, export or prune the log of searches and clicks."""


def _column_names(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as FIELD=NAME, such as query=Suchwort.")
    return {field.lower(): name for field, _, name in (pair.partition("=") for pair in pairs)}


@log.command("import")
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    callback=_column_names,
    help="The file's name for time, date, visitor, query, url, agent, position, hits or count.",
)
@click.option("--day-first/--month-first", default=None, help="How to read 03/04/2026.")
@click.option("--timezone", default="UTC", metavar="NAME", help="The zone of times that name none.")
@click.option("--encoding", metavar="NAME", help="The file's encoding, if it is not UTF-8.")
@click.option("--site", metavar="URL", help="The site of an access log, or of clicks like /fees.")
@click.option("--url-template", metavar="URL", help="For clicked ids: https://shop.example/{id}.")
@click.option(
    "--search-path",
    "--path",
    "search_path",
    default="/search",
    show_default=True,
    metavar="PATH",
    help="In an access log, the old search page.",
)
@click.option(
    "--parameter",
    default="q",
    show_default=True,
    metavar="NAME",
    help="That page's query parameter.",
)
@pass_installation
def import_(installation: Installation, files: tuple[Path, ...], **options: Any) -> None:
    """Add searches and clicks from files, compressed or not.

    Takes CSV, TSV, Excel and JSON Lines; access logs of nginx, Apache, Caddy, IIS and CloudFront;
    User Behavior Insights; and query counts from Search Console, Matomo or Google Analytics. What
    the log already holds is not added again.
    """
    options["trusted_proxies"] = installation.settings.trusted_proxies
    refused = False
    for file in files:
        try:
            with progress_bar(file.name, file.stat().st_size, "B") as bar:
                summary = installation.suggester.import_log(file, progress=bar.update, **options)
            click.echo(summary)
        except InputError as error:  # among rotated logs, one may well hold no search
            click.echo(f"Error: {error}", err=True)
            refused = True
    if refused:
        raise SystemExit(1)
    click.echo("Suggestions follow once the server, or `goalsearch recompute`, has run.")


@log.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@pass_existing
def export(installation: Installation, file: Path) -> None:
    """Write the whole log to a CSV file, gzipped if its name ends in .gz."""
    searches = installation.suggester.export_log(file)
    click.echo(f"Wrote {counted(searches, 'search')} to {file}.", err=not file.is_file())


@log.command()
@click.option(
    "--before", required=True, metavar="DATE", type=utc_time, help="Such as 2026-04-03, in UTC."
)
@pass_existing
def prune(installation: Installation, before: datetime) -> None:
    """Delete the searches made before a date, with their clicks, for good."""
    pruned = installation.suggester.log.prune(before)
    click.echo(
        f"Deleted {counted(pruned.searches, 'search')} and {counted(pruned.clicks, 'click')}."
    )
