"""Keep this release's data folder, backup and export: `python -m tests.releases.make`.

Run it once for each release, and never again for an earlier one. The pages are invented, the
traffic is simulated, and the keys protect nothing.
"""

import shutil
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from goalindex import Page
from goalsuggest.simulation import Interest, record, simulate
from goaltext import parse
from searchapp.installation import Installation
from tests.crawl.website import Website, page
from tests.support.commands import goalsearch
from tests.support.traffic import FEES, PAGES, PARKING

AS_OF = datetime(2026, 12, 1, tzinfo=UTC)
INTERESTS = [
    Interest("tuition", {FEES: 0.9}, hits=1),
    Interest("payment", {FEES: 0.8}, hits=1),
    Interest("deadlines", {FEES: 0.7}, hits=1),
    Interest("parking", {PARKING: 0.9}, hits=1),
]


def fill_index(installation):
    installation.index.add([*PAGES, Page("https://uni.example/gone", "Old tuition")])
    installation.index.remove(["https://uni.example/gone"])
    site = Website()
    site.paths = {"/": page("Museum", "/fossils"), "/fossils": page("Fossils")}
    goalsearch(installation.folder, "crawl", site.url, "--exclude", "/shop/")
    site.close()


def fill_log(suggester):
    end = AS_OF.timestamp()
    record(suggester.log, simulate(INTERESTS, end - 7 * 86400, end, searches_per_day=15))
    with suggester.log.batch("simulated counts", simulated=True) as batch:
        batch.add_seeds({"parking permits": 12})
    search = suggester.log.record_search(
        suggester.keys.visitor_named("simulated"),
        parse("fees 212-555-0187 site:uni.example"),
        shown=[("tuition", "related")],
    )
    suggester.log.record_click(search, FEES, 1)
    suggester.rules.block("deadlines")
    suggester.rules.pin_suggestion("parking", "garage")
    suggester.experiments.start({"baseline": 50, "goal": 50})
    suggester.recompute(AS_OF)
    suggester.log.close()
    suggester.database.close()


def main():
    with TemporaryDirectory() as scratch:
        installation = Installation(Path(scratch, "data"))
        installation.make_folder()
        # The crawled site is gone, so nothing may go looking for it.
        (installation.folder / "goalsearch.toml").write_text("crawl_hours = 0\n")
        fill_index(installation)
        fill_log(installation.suggester)
        goalsearch(installation.folder, "backup", Path(scratch, "backup.zip"))
        goalsearch(installation.folder, "log", "export", Path(scratch, "export.csv"))
        shutil.rmtree(installation.suggester.database.folder)
        for pattern in ("*.arrays", "*.lock", "*LOCK", "*.holder"):
            for file in installation.folder.rglob(pattern):
                file.unlink()
        shutil.make_archive(Path(__file__).with_name(version("goalsearch")), "zip", scratch)


if __name__ == "__main__":
    main()
