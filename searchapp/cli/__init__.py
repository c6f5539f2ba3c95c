"""The `goalsearch` command. Commands import what they need when they run, to start quickly."""

from typing import Any

import click

from goaltext import GoalsearchError
from searchapp.cli import crawl, log, pages, serving, storage, suggesting
from searchapp.cli.base import data_option


class Commands(click.Group):
    """Reports an error that the operator can act on in one line, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GoalsearchError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@data_option
@click.version_option(package_name="goalsearch")
def main() -> None:
    """Site search that learns its suggestions from its own clicks.

    New here? Run `goalsearch demo`.
    """


for command in (
    serving.demo,
    serving.serve,
    serving.status,
    pages.add,
    pages.remove,
    pages.reindex,
    pages.search,
    pages.evaluate,
    crawl.crawl,
    log.log,
    suggesting.suggest,
    suggesting.recompute,
    suggesting.replay,
    storage.backup,
    storage.restore,
    storage.move,
):
    main.add_command(command)
