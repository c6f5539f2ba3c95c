"""How the log is doing, told between workers by small files, since the database may be down."""

import time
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
        self._posted = time.time()

    def is_old(self) -> bool:
        return time.time() - self._posted > REMEMBER_SECONDS

    def post(self, health: LogHealth) -> None:
        file = self._folder / f"{self._worker}-{health.waiting}-{health.dropped}.trouble"
        self._posted = time.time()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            # By renames, so that a reader meets neither two notices nor half of one.
            current = self._file if self._file and self._file.exists() else file
            if health == LogHealth():
                current.unlink()
                return
            draft = self._folder / f"{self._worker}.notice"
            draft.touch()
            with suppress(OSError):
                draft.write_text(f"{health.problem or ''}\n", "utf-8")
            draft.replace(current)
            self._file = current.replace(file)

    def others(self) -> list[LogHealth]:
        files = self._folder.glob("*.trouble")
        try:
            return [_read(file) for file in files if not file.name.startswith(self._worker)]
        except FileNotFoundError:  # renamed meanwhile
            return self.others()
        except OSError:
            return []


def _read(file: Path) -> LogHealth:
    waiting, dropped = map(int, file.stem.split("-")[1:])
    age = time.time() - file.stat().st_mtime
    if age > REMEMBER_SECONDS:
        file.unlink()
        return LogHealth()
    if age > SILENCE_SECONDS or not waiting:
        return LogHealth(dropped=dropped + waiting)
    problem = file.read_text("utf-8") or "The disk is full."
    return LogHealth(problem.strip() or None, waiting, dropped)
