"""The commands that run the server."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from searchapp.cli.options import folder_option, named_folder, pass_installation

if TYPE_CHECKING:
    from searchapp.installation import Installation

MAX_DEFAULT_WORKERS = 4


def _address_options(command: Callable[..., None]) -> Callable[..., None]:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen.")
    port = click.option("--port", default=8000, type=click.IntRange(1, 65535), show_default=True)
    return host(port(command))


@click.command()
@_address_options
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=min(os.cpu_count() or 1, MAX_DEFAULT_WORKERS),
    metavar="N",
    help=f"Worker processes.  [default: one a core, up to {MAX_DEFAULT_WORKERS}]",
)
@pass_installation
def serve(installation: "Installation", host: str, port: int, workers: int) -> None:
    """Serve the search and its console, and run the scheduled jobs."""
    from searchapp import server

    server.check_port(host, port)
    server.serve(installation, host, port, workers)


@click.command()
@_address_options
@folder_option("./goalsearch-demo, which each run replaces")
def demo(host: str, port: int) -> None:
    """Serve a sample search with simulated traffic."""
    from searchapp import server
    from searchapp.demo import set_up_demo

    server.check_port(host, port)
    server.serve(set_up_demo(named_folder(), click.echo), host, port, workers=1)
