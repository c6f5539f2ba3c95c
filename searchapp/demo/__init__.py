"""The demo: real documentation, simulated visitors, and the real pipeline between them."""

import json
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from goalsuggest.reports.job import roll_up
from goalsuggest.simulation import record
from goaltext import InputError
from searchapp.demo.pages import documentation
from searchapp.demo.traffic import EXAMPLES, simulated_visits
from searchapp.installation import Installation
from searchapp.settings import FILE_NAME

MARKER = "SIMULATED.txt"
SETTINGS = f"""\
notice = "A demo. The pages are real documentation, and all earlier traffic is simulated."
example_queries = {json.dumps(EXAMPLES)}
recompute_seconds = 10
"""


def set_up_demo(folder: Path | None, say: Callable[[str], object]) -> Installation:
    """Make the demo afresh, since yesterday's hot query has cooled."""
    # Simulated traffic must never reach a real installation that the environment points to.
    for name in ("GOALSEARCH_DATABASE_URL", "GOALSEARCH_INDEX_URL"):
        os.environ.pop(name, None)
    demo = Installation(folder or "goalsearch-demo")
    _start_afresh(demo)
    say(f"Indexing the documentation of Python and some libraries into {demo.folder}")
    pages = demo.index.add(documentation())
    say(f"Simulating six weeks of visitors to these {pages} pages")
    record(demo.suggester.log, simulated_visits(demo.index, time.time()))
    demo.suggester.recompute()
    roll_up(demo.suggester.database)
    return demo


def _start_afresh(demo: Installation) -> None:
    if (demo.folder / MARKER).exists():
        shutil.rmtree(demo.folder)
    elif demo.folder.exists() and any(demo.folder.iterdir()):
        raise InputError(
            f"{demo.folder} is not the demo's folder, and simulated traffic must not mix with "
            "real data. Name an empty folder with --data."
        )
    demo.make_folder()
    note = "The traffic in this folder is simulated. Each `goalsearch demo` replaces the folder.\n"
    (demo.folder / MARKER).write_text(note)
    (demo.folder / FILE_NAME).write_text(SETTINGS)
