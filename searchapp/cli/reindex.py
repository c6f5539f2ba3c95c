"""The command that repairs the index, or rebuilds it for another language."""

from typing import TYPE_CHECKING

import click

from searchapp.cli.options import pass_existing

if TYPE_CHECKING:
    from searchapp.installation import Installation


@click.command()
@pass_existing
def reindex(installation: "Installation") -> None:
    """Rebuild the index beside the live one, and swap them."""
    lost = installation.index.reindex()
    click.echo(f"Reindexed {installation.index.count():,} pages.")
    if lost:
        click.echo(f"{lost:,} pages were past repair. Add or crawl them again.", err=True)
