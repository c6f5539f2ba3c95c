"""What this machine's schedulers have found wrong. In files, as the database may be the cause."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

import msgspec


class Faults:
    """Each has a name and lapses by itself, so none outlives a killed server for long."""

    def __init__(self, folder: Path, clock: Callable[[], float]) -> None:
        self._folder, self._clock = folder, clock

    def note(self, name: str, text: str, seconds: float) -> None:
        draft = self._folder / f"{token_hex(8)}.draft"
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                draft.write_bytes(msgspec.json.encode([text, self._clock(), seconds]))
                draft.replace(self._path(name))
            finally:
                draft.unlink(missing_ok=True)

    def read(self, name: str) -> str | None:
        with suppress(OSError, ValueError):
            content = self._path(name).read_bytes()
            text, noted, seconds = msgspec.json.decode(content, type=tuple[str, float, float])
            if abs(self._clock() - noted) < seconds:
                return text
        return None

    def clear(self, name: str) -> None:
        with suppress(OSError):
            self._path(name).unlink()

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.fault"
