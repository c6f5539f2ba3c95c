"""Commands that put pages into the index and take them out."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from searchapp.cli.options import pass_existing, pass_installation
from searchapp.cli.progress import counted, progress_bar

if TYPE_CHECKING:
    from searchapp.installation import Installation


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--base-url", metavar="URL", help="Where the folder or file is published.")
@click.option("--encoding", metavar="NAME", help="The files' encoding, if it is not UTF-8.")
@pass_installation
def add(
    installation: "Installation",
    paths: tuple[Path, ...],
    base_url: str | None,
    encoding: str | None,
) -> None:
    """Add or replace pages from files.

    Each path is a JSON Lines or CSV file of url, title and body, or a document or a folder of
    them: HTML, Markdown, text or PDF.
    """
    from goalindex.sources import read_pages, size_of

    index = installation.index
    skips: list[str] = []
    with progress_bar("Adding", sum(map(size_of, paths)), "B") as bar:
        added = index.add(
            page
            for path in paths
            for page in read_pages(
                path, base_url, encoding=encoding, progress=bar.update, skipped=skips.append
            )
        )
    for skip in skips:
        click.echo(skip, err=True)
    if skips and not added:
        raise click.ClickException("None of the files could be added.")
    click.echo(f"Added {counted(added, 'page')}. The index holds {index.count():,}.")


@click.command()
@click.argument("urls", nargs=-1, required=True)
@pass_existing
def remove(installation: "Installation", urls: tuple[str, ...]) -> None:
    """Remove pages from the index."""
    from goaltext import canonical_url

    index = installation.index
    addresses = list(dict.fromkeys(map(canonical_url, urls)))
    absent = [url for url in addresses if index.title(url) is None]
    click.echo(f"Removed {counted(index.remove(addresses), 'page')}.")
    for url in absent:
        click.echo(f"{url} was not in the index.", err=True)
