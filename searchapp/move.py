"""Moving an embedded installation to the servers that its settings now name."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from goalsuggest.log import Database
from goaltext import InputError
from searchapp.copying import Counts, Progress, copy_pages, copy_tables, holds_data
from searchapp.installation import Installation


def move(installation: Installation, progress: Progress) -> Counts:
    """Move whatever is still embedded. It is set aside, not deleted, once the counts agree."""
    settings = installation.settings
    embedded = Installation(installation.folder)
    embedded.settings = replace(settings, database_url=None, index_url="")
    source, target = Database(embedded.database_url), Database(installation.database_url)
    log, index = Path(str(source.file)), installation.folder / "index"
    moves_log = log.exists() and target.file != log
    moves_index = index.exists() and settings.index_url
    if not (moves_log or moves_index):
        raise InputError(
            "There is nothing to move. Set database_url, index_url or both to empty servers, "
            "in a data folder that has a log or an index of its own."
        )
    _refuse_running_server(source, log)
    counts: dict[str, int] = {}
    with closing(source), closing(target):
        if moves_log and holds_data(target):
            raise InputError(f"{target} already holds data. Move to an empty one.")
        if moves_index:
            _refuse_foreign_pages(embedded, installation)
            counts["index"] = copy_pages(embedded.index.pages(), installation.index, progress)
            _set_aside(index)
        if moves_log:
            counts |= copy_tables(source, target, progress)
    if moves_log:
        _set_aside(log)
        installation.suggester.recompute()
    return counts


def _refuse_running_server(source: Database, log: Path) -> None:
    """What it logged or crawled after the copy would be left behind."""
    if log.exists():
        source.prepare()
        source.close()
    # SQLite removes this file as its last connection closes.
    if Path(f"{log}-wal").exists():
        raise InputError(f"{log} is in use. Stop the server, then move.")


def _refuse_foreign_pages(embedded: Installation, installation: Installation) -> None:
    """Pages from a move that was cut short may be there. Any other would be lost."""
    if any(embedded.index.title(page.url) is None for page in installation.index.pages()):
        raise InputError("The index at index_url already holds other pages. Move to an empty one.")


def _set_aside(path: Path) -> None:
    aside = path.with_name(f"{path.name}.moved")
    while aside.exists():
        aside = aside.with_name(f"{aside.name}.again")
    path.rename(aside)
