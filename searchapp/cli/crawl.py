"""The command that crawls sites, and tells what the crawler knows."""

from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from goaltext.units import counted
from searchapp.cli.base import embed_pages, pass_installation, progress_bar

if TYPE_CHECKING:
    from goalindex.crawl.crawler import Crawler, CrawlReport
    from searchapp.installation import Installation

Texts = tuple[str, ...]


@click.command()
@click.argument("urls", nargs=-1)
@click.option("--include", multiple=True, metavar="PATTERN", help="Fetch only URLs that match.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Fetch no URLs that match.")
@click.option("--site", "as_site", is_flag=True, help="Make a site of a URL within a known one.")
@click.option("--list", "action", flag_value="list", help="Show the remembered sites.")
@click.option("--skipped", "action", flag_value="skipped", help="List skipped URLs with reasons.")
@click.option("--why", "action", flag_value="why", help="Say what became of these URLs.")
@click.option("--accept", "action", flag_value="accept", help="Apply these sites' held crawls.")
@click.option("--forget", "action", flag_value="forget", help="Drop these sites and their pages.")
@pass_installation
def crawl(
    installation: "Installation",
    urls: Texts,
    include: Texts,
    exclude: Texts,
    as_site: bool,
    action: str | None,
) -> None:
    """Crawl sites and remember them, or with no URL crawl all that are remembered.

    A site is everything on the URL's host, in its folder or below. A pattern matches any part
    of a URL, with * for anything and $ for the end. `serve` crawls the sites again every day.
    Given a page within a remembered site, it fetches only that page.
    """
    if not urls and (include or exclude or action in ("why", "accept", "forget")):
        raise click.UsageError("That option needs a URL.")
    if action or not urls:
        installation.check_exists()
    if action == "forget":
        _forget(installation, urls)
    elif action == "accept":
        for url in urls:
            _summarise(installation.accept_crawl(url), Counter())
        embed_pages(installation)
    elif action:
        {"list": _list, "skipped": _skipped, "why": _why}[action](installation.crawler, urls)
    else:
        crawler, only_sites = installation.crawler, as_site or include or exclude
        pages = [url for url in urls if not only_sites and crawler.is_inner_page(url)]
        sites = tuple(url for url in urls if url not in pages)
        refreshed = [_refresh(crawler, url) for url in pages]
        if sites or not urls:
            _crawl(installation, sites, include, exclude)
        else:
            embed_pages(installation)
        if not all(refreshed):
            raise SystemExit(1)


def _refresh(crawler: "Crawler", url: str) -> bool:
    """Say what became of the page, and return whether its request succeeded."""
    record = crawler.refresh(url)
    outcome = "Could not refresh" if record.failure else "Refreshed"
    click.echo(f"{outcome} {record.url}: {record.explanation}.")
    return not record.failure


def _crawl(installation: "Installation", urls: Texts, include: Texts, exclude: Texts) -> None:
    from goalindex.crawl.sites import start_url

    crawler, starts = installation.crawler, [start_url(url) for url in urls]
    if not (starts or crawler.sites()):
        raise click.UsageError("No site is remembered yet. Name one: https://uni.example/")
    with installation.crawl_lease() as run, progress_bar("Crawling", None, " URLs") as bar:

        def progress(visited: int, waiting: int) -> None:
            bar.total = visited + waiting
            bar.update(visited - bar.n)

        for start in starts:
            crawler.remember(start, include or None, exclude or None)
        report = crawler.crawl(starts, progress)
        run.report = asdict(report)
        reasons = Counter(record.general_explanation for record in crawler.skipped(starts))
        failed = any(url in starts or not starts for url in crawler.faults())
    _summarise(report, reasons)
    embed_pages(installation)
    if failed or not report.pages:
        raise SystemExit(1)


def _summarise(report: "CrawlReport", reasons: Counter[str]) -> None:
    click.echo(
        f"{counted(report.pages, 'page')} from {counted(report.sites, 'site')}: "
        f"{report.added:,} added, {report.changed:,} changed, {report.removed:,} removed."
    )
    if reasons:
        click.echo(f"Skipped {counted(reasons.total(), 'URL')}; --skipped lists them.")
    for reason, count in reasons.most_common(8):
        click.echo(f"{count:8,}  {reason}")
    for warning in report.warnings:
        click.echo(f"Warning: {warning}", err=True)


def _forget(installation: "Installation", urls: Texts) -> None:
    crawler = installation.crawler
    for url in urls:
        crawler.site(url)  # a mistyped URL should not go down as a failed crawl
    with installation.crawl_lease() as run:
        for url in urls:
            click.echo(f"Forgot {url} and removed {counted(crawler.forget(url), 'page')}.")
        run.report = {"warnings": crawler.warnings()}


def _list(crawler: "Crawler", _: Texts) -> None:
    sites = crawler.sites()
    for site, pages in sites:
        when = site.crawled and f"{datetime.fromtimestamp(site.crawled, UTC):%Y-%m-%d %H:%M} UTC"
        crawled = f"crawled {when or 'never'}"
        state = "crawl under way or interrupted" if site.interrupted else crawled
        click.echo(f"{site.url}  {counted(pages, 'page')}, {state}")
        patterns = [f"include {p}" for p in site.include] + [f"exclude {p}" for p in site.exclude]
        for line in [*patterns, *site.problems]:
            click.echo(f"    {line}")
    if not sites:
        click.echo("No site is remembered.")


def _skipped(crawler: "Crawler", urls: Texts) -> None:
    for record in crawler.skipped(urls):
        click.echo(f"{record.url}\t{record.explanation}")


def _why(crawler: "Crawler", urls: Texts) -> None:
    for url in urls:
        click.echo(f"{url}: {crawler.why(url)}.")
