"""Whose address a request has, when it may have come through proxies."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from goalsuggest.log import client_address

if TYPE_CHECKING:
    from werkzeug.wrappers import Request

HOUR, DAY = 3600, 86400


class Proxies:
    def __init__(self, trusted: int, folder: Path, clock: Callable[[], float] = time.time) -> None:
        self.trusted = trusted
        # A file, so that every worker and the command line know what one worker saw.
        self._sighting = folder / "untrusted-proxy"
        self._clock = clock
        self._noted = 0.0

    def client_address(self, request: "Request") -> str:
        forwarded: str | None = request.environ.get("HTTP_X_FORWARDED_FOR")
        if forwarded and not self.trusted:
            self._note_sighting()
        return client_address(request.remote_addr or "", forwarded, self.trusted)

    def cautions(self) -> list[str]:
        """A word for the status page, if searches have lately come through an untrusted proxy."""
        with suppress(OSError, ValueError):
            if not self.trusted and self._clock() - float(self._sighting.read_text()) < DAY:
                return [
                    "Searches arrive through a proxy, but trusted_proxies is 0, so everyone behind "
                    "it counts as one visitor and nothing is learned. If the proxy is yours, set "
                    "trusted_proxies to the number of proxies in front of the search."
                ]
        return []

    def _note_sighting(self) -> None:
        if (now := self._clock()) - self._noted > HOUR:
            self._noted = now
            with suppress(OSError):
                self._sighting.parent.mkdir(parents=True, exist_ok=True)
                self._sighting.write_text(str(now))
