"""Keeping a worker's copy of something current, without holding its requests up for long."""

import math
from collections.abc import Callable
from threading import Thread
from time import monotonic

from goaltext.errors import StorageError


class Refresher:
    """The timing of a refresh-ahead cache. `refresh` stores the value, or raises StorageError.

    The refresh runs in a thread, so that a request need not wait for storage that hangs.
    """

    def __init__(self, refresh: Callable[[], object]) -> None:
        self._refresh = refresh
        self._thread = Thread()
        self._thread_began = self._as_of = -math.inf
        self._failed_after = 0.0

    @property
    def has_run(self) -> bool:
        return self._as_of > -math.inf

    def require(self, max_age: float, patience: float) -> None:
        """Have a copy no older than `max_age`, unless its refresh takes longer than `patience`.

        A refresh starts at half that age, so a busy worker does not wait, and a quiet one waits
        for a current copy. While refreshes fail slowly, nobody waits.
        """
        age = monotonic() - self._as_of
        if age < max_age / 2:
            return
        thread = self._thread if self._thread.is_alive() else self._start()
        if age >= max_age and self._failed_after <= patience:
            thread.join(max(0, self._thread_began + patience - monotonic()))

    def run(self) -> None:
        """Refresh in this thread. If the storage fails, the last copy stays."""
        began = monotonic()
        try:
            self._refresh()
            self._failed_after = 0
        except StorageError:
            self._failed_after = monotonic() - began
        finally:
            self._as_of = began

    def _start(self) -> Thread:
        thread = Thread(target=self.run, name="refresh", daemon=True)
        self._thread_began = monotonic()
        thread.start()
        self._thread = thread
        return thread
