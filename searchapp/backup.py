"""One zip file with everything that an installation cannot derive, whichever stores it uses."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

import msgspec
from sqlalchemy import func, select

from goalindex import Page
from goalstore import schema
from goalstore.files import Progress
from goalstore.scratch import scratch_folder
from goalsuggest.log import Database
from goaltext import InputError, StorageError
from goaltext.errors import other_format
from searchapp import settings
from searchapp.copying import Counts, copy_pages, copy_tables, holds_data
from searchapp.installation import Installation

FORMAT = 1

MANIFEST, LOG, PAGES, FILES = "goalsearch-backup.json", "log.db", "pages.jsonl", "files/"
# What we derive is never taken from a backup. Whoosh would unpickle the files of an index.
_NEVER_RESTORED = ("index", "log-derived", LOG)
_COUNTED = (schema.searches, schema.clicks, schema.seeds, schema.rules, schema.crawl_sites)


def back_up(installation: Installation, file: Path, progress: Progress) -> Counts:
    """Write `file` in one step, while the server runs or not."""
    source = Database(installation.database_url)
    if source.file and not source.file.exists() and not (installation.folder / "index").exists():
        raise InputError(f"{installation.folder} holds nothing to back up. Check --data.")
    if file.exists() and not _is_backup(file):
        raise InputError(f"{file} exists and is not a backup. Choose another name.")
    target = Path(os.path.realpath(file))  # a rename onto a link would replace the link
    with closing(source), scratch_folder(target.parent) as scratch:
        # The log first: the crawler's state must not list a page that the backup lacks.
        with closing(Database(f"sqlite:///{scratch / LOG}")) as copy:
            counts = dict(copy_tables(source, copy, progress, visitor_key=False))
        draft = scratch / "draft"
        draft.touch(mode=0o600)
        with draft.open("wb") as stream:
            with ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                counts["index"] = _pack(installation, scratch / LOG, archive, progress)
            stream.flush()
            os.fsync(stream)
        if file.exists():
            _refuse_loss(file, _summary(scratch / LOG, counts["index"]), scratch / "earlier")
        draft.replace(target)
    return counts


def restore(folder: Path, file: Path, progress: Progress, overwrite: bool = False) -> Counts:
    """Fill the stores that `folder` names or, if it has no settings, that the backup names."""
    installation = Installation(folder)
    with _open_verified(file) as archive:
        installation.make_folder()
        with scratch_folder(folder) as scratch, _files_restored(archive, folder):
            source = Database(f"sqlite:///{archive.extract(LOG, scratch)}")
            with closing(source), closing(Database(installation.database_url)) as target:
                source.prepare()  # a later format is refused before anything changes
                if not overwrite:
                    _refuse_data(installation, target)
                pages = copy_pages(_pages(archive), installation.index, progress)
                counts = {**copy_tables(source, target, progress), "index": pages}
    installation.suggester.recompute()
    return counts


class _Summary(NamedTuple):
    signing_key: str | None
    """Identifies the log, since prunes and restores keep it."""
    rows: Counts
    pages: int


def _summary(log: Path, pages: int) -> _Summary:
    with closing(Database(f"sqlite:///{log}")) as database, database.reading() as connection:
        key = connection.scalar(select(schema.keys.c.value).filter_by(name="signing"))
        rows = {
            table.name: connection.scalar(select(func.count()).select_from(table)) or 0
            for table in _COUNTED
        }
    return _Summary(key, rows, pages)


def _refuse_loss(file: Path, new: _Summary, scratch: Path) -> None:
    """A backup of an installation that has lost its data must not replace the last good one."""
    try:
        archive = _open_verified(file)
    except InputError:
        return  # a damaged backup is no loss
    with archive, archive.open(PAGES) as lines:
        old = _summary(Path(archive.extract(LOG, scratch)), sum(1 for _ in lines))
    is_same_log = old.signing_key is not None and old.signing_key == new.signing_key
    losses = [
        f"{count:,} {name}, and the log now has {new.rows[name]:,}"
        for name, count in old.rows.items()
        if new.rows[name] < count and not is_same_log
    ]
    if new.pages < old.pages / 2:
        losses.append(f"{old.pages:,} pages, and the index now has {new.pages:,}")
    if losses:
        raise InputError(
            f"{file} was kept: it holds {losses[0]}. If data was lost, restore it. "
            "If not, delete that file or choose another name."
        )


def _pack(installation: Installation, log: Path, archive: ZipFile, progress: Progress) -> int:
    archive.writestr(MANIFEST, json.dumps({"format": FORMAT}))
    archive.write(log, LOG)
    for path in _own_files(installation):
        archive.writestr(
            FILES + path.relative_to(installation.folder).as_posix(), path.read_bytes()
        )
    pages = 0
    with archive.open(PAGES, "w", force_zip64=True) as lines:
        for page in installation.index.pages():
            lines.write(msgspec.json.encode(page) + b"\n")
            pages += 1
            progress(1)
    return pages


def _own_files(installation: Installation) -> list[Path]:
    """The settings, and whatever else the operator keeps in the data folder for the app."""
    folder = installation.folder
    names = (settings.FILE_NAME, settings.PASSWORD_FILE, installation.settings.logo or "")
    paths = {folder / os.path.normpath(name) for name in names}
    for own in ("templates", "static", "translations"):
        paths.update(folder.glob(f"{own}/**/*"))
    inside = (path for path in paths if path.is_relative_to(folder) and ".." not in path.parts)
    return sorted(path for path in inside if path.is_file())


def _pages(archive: ZipFile) -> Iterator[Page]:
    with archive.open(PAGES) as lines:
        yield from map(msgspec.json.Decoder(Page).decode, lines)


def _is_backup(file: Path) -> bool:
    return zipfile.is_zipfile(file) and zipfile.Path(file, MANIFEST).exists()


def _open_verified(file: Path) -> ZipFile:
    try:
        with ZipFile(file) as archive:
            found = json.loads(archive.read(MANIFEST))["format"]
            lacks_a_part = found == FORMAT and not {LOG, PAGES} <= set(archive.namelist())
            if lacks_a_part or archive.testzip():
                raise ValueError
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{file} is not a backup, or is damaged. Nothing was changed.") from error
    if found != FORMAT:
        raise StorageError(other_format(file, found, FORMAT))
    return ZipFile(file)


@contextmanager
def _files_restored(archive: ZipFile, folder: Path) -> Iterator[None]:
    """Add the files that the folder lacks, and take them away again if the block fails."""
    added = []
    try:
        for member in archive.infolist():
            name = member.filename.removeprefix(FILES)
            if name != member.filename and _is_restorable(name) and not (folder / name).exists():
                member.filename = name
                added.append(Path(archive.extract(member, folder)))
                added[-1].chmod(0o600)
        yield
    except BaseException:
        for path in added:
            path.unlink()
        raise


def _is_restorable(name: str) -> bool:
    parts = PurePosixPath(name.casefold()).parts
    return bool(parts) and parts[0] not in ("/", *_NEVER_RESTORED) and ".." not in parts


def _refuse_data(installation: Installation, database: Database) -> None:
    advice = "Restore into an empty folder, or pass --overwrite to replace it."
    if holds_data(database):
        raise InputError(f"{database} already holds data. {advice}")
    if installation.index.count():
        raise InputError(f"The index already holds pages. {advice}")
