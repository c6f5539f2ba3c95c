"""The `goalsearch` command. Commands import what they need when they run, to start quickly."""

from typing import Any

import click

from goaltext import GoalsearchError
from searchapp.cli import crawl, log, pages, reindex, search, serving, status, storage, suggesting
from searchapp.cli.options import data_option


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


main.add_command(serving.demo)
main.add_command(serving.serve)
main.add_command(pages.add)
main.add_command(pages.remove)
main.add_command(crawl.crawl)
main.add_command(search.search)
main.add_command(log.log)
main.add_command(suggesting.suggest)
main.add_command(suggesting.recompute)
main.add_command(suggesting.replay)
main.add_command(status.status)
main.add_command(storage.backup)
main.add_command(storage.restore)
main.add_command(reindex.reindex)
main.add_command(storage.move)
