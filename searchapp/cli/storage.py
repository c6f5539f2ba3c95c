"""The commands that carry a whole installation somewhere else."""

from __future__ import annotations

import signal
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from goaltext.units import counted
from searchapp.cli.base import pass_installation, progress_bar

if TYPE_CHECKING:
    from searchapp.installation import Installation

_NOUNS = {
    "index": "page",
    "searches": "search",
    "clicks": "click",
    "rules": "rule",
    "experiments": "experiment",
    "crawl_sites": "crawled site",
}


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@pass_installation
def backup(installation: Installation, file: Path) -> None:
    """Save pages, log, rules and settings in FILE. The server may keep running."""
    from searchapp.backup import back_up

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
    with progress_bar("Backing up", None, " rows") as bar:
        counts = back_up(installation, file, bar.update)
    click.echo(f"Saved {_listed(counts)} in {file}. It holds secrets: keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace the pages, log and rules that are there.")
@pass_installation
def restore(installation: Installation, file: Path, overwrite: bool) -> None:
    """Fill an empty data folder from the backup in FILE."""
    from searchapp import backup

    with progress_bar("Restoring", None, " rows") as bar:
        counts = backup.restore(installation.folder, file, bar.update, overwrite)
    click.echo(f"Restored {_listed(counts)}.")


@click.command()
@pass_installation
def move(installation: Installation) -> None:
    """Move the log and the index to the servers at database_url and index_url."""
    from searchapp import copying

    with progress_bar("Moving", None, " rows") as bar:
        counts = copying.move(installation, bar.update)
    click.echo(f"Moved {_listed(counts)}. The counts agree.")
    click.echo(f"The old copies are kept in {installation.folder}, as *.moved.")


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(counts[name], noun) for name, noun in _NOUNS.items() if name in counts)
