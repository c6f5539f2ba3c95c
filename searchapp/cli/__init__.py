"""The `goalsearch` command. Commands import what they need when they run, to start quickly."""

from typing import Any

import click

from goaltext import GoalsearchError
from searchapp.cli.options import data_option, pass_installation

__all__ = ["main", "pass_installation"]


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
