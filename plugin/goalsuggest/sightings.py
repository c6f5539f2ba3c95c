"""Trouble that only a request shows. It is kept in files, so that every process can report it."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from goaltext.units import DAY

STANDS_SECONDS = DAY
REWRITE_SECONDS = 60

_FAULTS = {
    "is_admin": (
        "The app's is_admin raised an error, so it is taken to say no: the console is closed to "
        "that request, and its search is logged. The app's log has the traceback."
    ),
    "visitor_id": (
        "The app's visitor_id raised an error, so such visitors are told apart by their address "
        "alone. The app's log has the traceback."
    ),
}
_CAUTIONS = {
    "proxy": (
        "Searches arrive through a proxy, but trusted_proxies is 0, so everyone behind it counts "
        "as one visitor and nothing is learned. If the proxy is yours, set trusted_proxies to the "
        "number of proxies in front of the search."
    ),
}


class Sightings:
    """Each stands for a day, or until the app starts again."""

    def __init__(self, folder: Path, clock: Callable[[], float] = time.time) -> None:
        self._folder, self._clock = folder / "sightings", clock
        self._written: dict[str, float] = {}

    def note(self, kind: str) -> None:
        now = self._clock()
        if abs(now - self._written.get(kind, 0)) > REWRITE_SECONDS:
            self._written[kind] = now
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / kind).write_text(str(now))

    def forget(self) -> None:
        for kind in _FAULTS | _CAUTIONS:
            with suppress(OSError):
                (self._folder / kind).unlink()

    def faults(self) -> list[str]:
        """These quote nothing, so anyone may read them."""
        return [text for kind, text in _FAULTS.items() if self._stands(kind)]

    def cautions(self) -> list[str]:
        return [text for kind, text in _CAUTIONS.items() if self._stands(kind)]

    def _stands(self, kind: str) -> bool:
        try:
            return self._clock() - float((self._folder / kind).read_text()) < STANDS_SECONDS
        except (OSError, ValueError):
            return False
