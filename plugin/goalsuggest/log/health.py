"""How the log is doing, told between workers by small files, since the database may be down."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

# A worker with waiting events renews its notice at each try. One that falls silent has died.
SILENCE_SECONDS = 60
REMEMBER_SECONDS = 7 * 86400


@dataclass(frozen=True, slots=True)
class LogHealth:
    problem: str | None = None
    """Why events cannot be written now."""
    waiting: int = 0
    """Events that this machine's workers hold until the log is back."""
    dropped: int = 0
    """Events that this machine has lost in the last week."""


class Notice:
    """One worker's trouble. The counts are in the file's name, which even a full disk takes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._worker = token_hex(4)
        self._file: Path | None = None

    def post(self, health: LogHealth) -> None:
        file = self._folder / f"{self._worker}-{health.waiting}-{health.dropped}.trouble"
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            if self._file and self._file.exists():
                self._file.rename(file)
            self._file = file
            if health == LogHealth():
                file.unlink()
            elif file.exists() and file.read_text("utf-8") == (health.problem or ""):
                file.touch()
            else:
                file.write_text(health.problem or "", "utf-8")

    def others(self) -> Iterator[LogHealth]:
        for file in self._folder.glob("*.trouble"):
            if not file.name.startswith(self._worker):
                with suppress(OSError):  # renamed meanwhile
                    yield _read(file)


def _read(file: Path) -> LogHealth:
    waiting, dropped = map(int, file.stem.split("-")[1:])
    age = time.time() - file.stat().st_mtime
    if age > REMEMBER_SECONDS:
        file.unlink()
        return LogHealth()
    if age > SILENCE_SECONDS or not waiting:
        return LogHealth(dropped=dropped + waiting)
    return LogHealth(file.read_text("utf-8") or "The disk is full.", waiting, dropped)
