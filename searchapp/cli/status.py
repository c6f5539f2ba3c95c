"""What the console's status shows, for the terminal and for monitoring."""

from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from searchapp.cli.options import pass_existing

if TYPE_CHECKING:
    from goalsuggest.jobs import JobStatus, PastRun
    from searchapp.installation import Installation

RECENT_RUNS = 5


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@pass_existing
def status(installation: "Installation", as_json: bool) -> None:
    """Show the state of the index, the log and the scheduled jobs."""
    now = installation.status()
    pages = installation.page_count()
    runs = {name: installation.suggester.runs.history(name) for name in now.jobs}
    if as_json:
        _print_json({"healthy": now.healthy, "pages": pages, **asdict(now), "runs": runs})
        return
    click.echo(f"Data folder: {installation.folder}")
    click.echo(f"Index: {'failing' if pages is None else f'{pages:,} pages'}")
    click.echo(f"Log: {'failing' if now.log.problem else 'working'}")
    for name, job in now.jobs.items():
        _print_job(job, runs[name][:RECENT_RUNS])
    for warning in now.warnings:
        click.secho(f"\nWarning: {warning}", fg="yellow")


def _print_json(facts: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(facts)))


def _print_job(job: "JobStatus", runs: "list[PastRun]") -> None:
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
