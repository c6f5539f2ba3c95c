"""Run benchmarks, print their table, and draw its chart: `python -m bench [TOPIC...]`."""

from importlib import import_module
from pathlib import Path

import click
import msgspec

from bench.report import chart, table
from bench.rows import Row

TOPICS = (
    "searching",
    "ranking",
    "indexing",
    "meaning",
    "serving",
    "learning",
    "suggesting",
    "recomputing",
    "bursts",
    "reporting",
    "importing",
    "crawling",
    "commands",
    "soak",
)


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
@click.option("--work", type=Path, default=Path(__file__).parent / "work", help="For the corpora.")
@click.option("--quick", is_flag=True, help="Small inputs, to check that it runs.")
def main(topics: tuple[str, ...], work: Path, quick: bool) -> None:
    """Measure the topics, or all. The report also keeps the latest rows of the others."""
    work = work.absolute()
    results = work / ("results-quick" if quick else "results")
    results.mkdir(parents=True, exist_ok=True)
    for topic in topics or TOPICS:
        rows = list(import_module(f"bench.{topic}").measure(work, quick))
        (results / f"{topic}.json").write_bytes(msgspec.json.encode(rows))
        click.echo(f"\n{topic}\n{table(rows)}")
    saved = filter(Path.exists, (results / f"{topic}.json" for topic in TOPICS))
    rows = [row for path in saved for row in msgspec.json.decode(path.read_bytes(), type=list[Row])]
    (results / "table.md").write_text(table(rows) + "\n")
    chart(rows, results / "performance.png")
    click.echo(f"\nThe whole table and its chart are in {results}.")


if __name__ == "__main__":
    main()
