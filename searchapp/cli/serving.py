"""The commands that run the server, and show how it is doing."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from searchapp.cli.base import folder_option, named_folder, pass_existing, pass_installation

if TYPE_CHECKING:
    from goalsuggest.jobs import JobStatus, PastRun
    from searchapp.installation import Installation

MAX_DEFAULT_WORKERS = 4
RECENT_RUNS = 5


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
def serve(installation: Installation, host: str, port: int, workers: int) -> None:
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


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@pass_existing
def status(installation: Installation, as_json: bool) -> None:
    """Show the state of the index, the log and the scheduled jobs."""
    state = installation.status()
    pages = installation.page_count()
    runs = {name: installation.suggester.runs.history(name) for name in state.jobs}
    if as_json:
        facts = asdict(state) | {"faults": list(state.faults), "cautions": list(state.cautions)}
        _print_json({"healthy": state.healthy, "pages": pages, **facts, "runs": runs})
        return
    click.echo(f"Data folder: {installation.folder}")
    click.echo(f"Index: {'failing' if pages is None else f'{pages:,} pages'}")
    click.echo(f"Log: {'failing' if state.log.problem else 'working'}")
    for name, job in state.jobs.items():
        _print_job(job, runs[name][:RECENT_RUNS])
    for warning in state.warnings:
        click.secho(f"\nWarning: {warning}", fg="yellow")


def _print_json(facts: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(facts)))


def _print_job(job: JobStatus, runs: list[PastRun]) -> None:
    state = "retrying" if job.state == "running" and job.error else job.state
    click.secho(f"\n{job.name.capitalize()}: {state}", bold=True)
    facts = {
        "last success": job.last_success or "never",
        "next run": job.next_run or "not scheduled",
        "duration": _duration(job.duration),
        **job.report,
    }
    for name, value in facts.items():
        click.echo(f"  {name.replace('_', ' '):<14} {_shown(value)}")
    for number, run in enumerate(runs):
        outcome = f"failed: {run.error}" if run.error else _duration(run.duration)
        click.echo(f"  {'' if number else 'recent runs':<14} {_shown(run.started)}  {outcome}")


def _duration(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds:.1f} s"


def _shown(value: Any) -> str:
    match value:
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S} UTC"
        case dict():
            return ", ".join(f"{name} {_shown(part)}" for name, part in value.items())
        case list():
            return " ".join(map(_shown, value)) or "none"
        case int():
            return f"{value:,}"
    return str(value)
