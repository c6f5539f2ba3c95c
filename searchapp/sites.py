"""The console's pages for the crawled sites. The crawl job does what they ask."""

from collections import Counter
from dataclasses import dataclass

from flask import request
from flask.typing import ResponseReturnValue

from goalindex.crawl.orders import Orders
from goalindex.crawl.sites import start_url
from goalsuggest.web.console import Console, Route, back_to
from goaltext import InputError
from searchapp.installation import CRAWL_JOB, Installation

URLS_ON_PAGE = 100
REASONS_ON_PAGE = 20


@dataclass(frozen=True)
class SitePages:
    installation: Installation

    def routes(self) -> list[Route]:
        return [
            ("GET", "/sites", self.sites),
            ("POST", "/sites", self.change_sites),
            ("GET", "/sites/skipped", self.skipped),
        ]

    def sites(self, console: Console, error: InputError | None = None) -> str:
        return console.render(
            "sites",
            sites=self.installation.crawler.sites(),
            orders=Orders(console.suggester.database).waiting(),
            job=console.suggester.runs.status(CRAWL_JOB),
            error=error,
        )

    def change_sites(self, console: Console) -> ResponseReturnValue:
        order, crawler, form = self.installation.order, self.installation.crawler, request.form
        patterns = {name: _lines(form.get(name, "")) for name in ("include", "exclude")}
        try:
            match form["action"]:
                case "add":  # a site that is known keeps the patterns that this form leaves out
                    given = {name: lines for name, lines in patterns.items() if lines}
                    order("crawl", start_url(form["url"].strip()), given)
                case "edit":
                    order("crawl", crawler.site(form["url"]).url, patterns)
                case "crawl":
                    order("crawl", crawler.site(form["url"]).url)
                case "accept":
                    order("accept", crawler.held_site(form["url"]).url)
                case "forget":
                    order("forget", crawler.site(form["url"]).url)
                case _:
                    raise InputError("That form is not one of this page's.")
        except InputError as error:
            return self.sites(console, error), 400
        return back_to(".sites", "ordered")

    def skipped(self, console: Console) -> ResponseReturnValue:
        """A site's URLs that gave no page, and what became of any one URL."""
        crawler, asked = self.installation.crawler, request.args
        site, chosen = crawler.site(asked.get("site", "")), asked.get("reason")
        records = list(crawler.skipped([site.url]))
        listed = [record for record in records if chosen in (None, record.general_explanation)]
        start = max(asked.get("start", 0, type=int), 0)
        why = error = None
        try:
            if url := asked.get("url"):
                why = crawler.why(url.strip())
        except InputError as refusal:
            error = refusal
        return console.render(
            "skipped",
            crawled_site=site,
            reasons=Counter(r.general_explanation for r in records).most_common(REASONS_ON_PAGE),
            records=listed,
            start=start,
            end=start + URLS_ON_PAGE,
            why=why,
            error=error,
        ), 400 if error else 200


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
