"""Trouble that one process sees and every process must report.

Alerts are files, since the database may be the trouble. Each lapses by itself, so none outlives a
killed server for long.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

import msgspec

from goaltext.units import DAY

# Alerts that requests raise. They quote nothing, so anyone may read them.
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
    "prefix": (
        "A proxy serves the search under a path, but trusted_proxies is 0, so its "
        "X-Forwarded-Prefix is ignored and every link leaves that path. Set trusted_proxies to the "
        "number of proxies in front of the search."
    ),
}


class _Alert(msgspec.Struct):
    noted: float
    seconds: float
    detail: str


class Alerts:
    def __init__(self, folder: Path, clock: Callable[[], float] = time.time) -> None:
        self._folder, self._clock = folder / "alerts", clock
        self._written: dict[str, _Alert] = {}

    def note(self, name: str, detail: str = "", seconds: float = DAY) -> None:
        """Raise an alert for so long. A repeat is cheap enough for every request."""
        alert, last = _Alert(self._clock(), seconds, detail), self._written.get(name)
        if last and last.detail == detail and abs(alert.noted - last.noted) < seconds / 1000:
            return
        self._written[name] = alert
        draft = self._folder / f"{token_hex(8)}.draft"
        with suppress(OSError):
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            try:
                draft.write_bytes(msgspec.json.encode(alert))
                draft.replace(self._folder / name)
            finally:
                draft.unlink(missing_ok=True)

    def read(self, name: str) -> str | None:
        """The alert's detail, or None if there is no such alert now."""
        with suppress(OSError, ValueError):
            alert = msgspec.json.decode((self._folder / name).read_bytes(), type=_Alert)
            if abs(self._clock() - alert.noted) < alert.seconds:
                return alert.detail
        return None

    def clear(self, name: str) -> None:
        self._written.pop(name, None)
        with suppress(OSError):
            (self._folder / name).unlink()

    def forget(self) -> None:
        """Clear the alerts that requests have raised."""
        for name in _FAULTS | _CAUTIONS:
            self.clear(name)

    def faults(self) -> list[str]:
        return [text for name, text in _FAULTS.items() if self.read(name) is not None]

    def cautions(self) -> list[str]:
        return [text for name, text in _CAUTIONS.items() if self.read(name) is not None]
