"""Getting events into the log without ever failing or stalling the request that brings them."""

import atexit
import logging
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from goalsuggest.log.database import Database
from goalsuggest.log.events import Click, Search
from goalsuggest.log.forks import after_forks
from goalsuggest.log.health import LogHealth, Notice
from goalsuggest.log.hotline import PATIENCE_SECONDS, checkpoint
from goalsuggest.log.live import LiveWriter
from goaltext import StorageError

MAX_WAITING = 50_000
RETRY_SECONDS = 0.25
EVENTS_PER_CHECKPOINT = 1000

logger = logging.getLogger("goalsuggest")


class Recorder:
    """Commits an event at once. After a failure events wait, in order, until the log is back."""

    def __init__(self, database: Database, max_waiting: int = MAX_WAITING) -> None:
        self._database = database
        self._writer = LiveWriter(database)
        self._embedded = database.file is not None
        self._max_waiting = max_waiting
        self._start_afresh()
        after_forks(self, Recorder._start_afresh)

    def record(self, event: Search | Click) -> int | None:
        """The id of the event's search as stored, or None if the event has to wait."""
        problem = None
        if not self._waiting:
            try:
                return self._write_in_time(event)
            except Exception as error:
                problem = str(error)
        self._hold(event, problem)
        return None

    def health(self) -> LogHealth:
        """The sum over this machine's workers."""
        workers = [self._own_health(), *self._notice.others()]
        return LogHealth(
            problem=next((worker.problem for worker in workers if worker.problem), None),
            waiting=sum(worker.waiting for worker in workers),
            dropped=sum(worker.dropped for worker in workers),
        )

    def close(self) -> None:
        """Give waiting events a last moment to be written, and count the rest as dropped."""
        if self._retrier:
            self._retrier.join(2 * PATIENCE_SECONDS)
        with self._lock:
            if self._waiting:
                self._dropped += len(self._waiting)
                self._waiting.clear()
                self._notice.post(self._own_health())
        self._writer.close()

    def _start_afresh(self) -> None:
        self._waiting: deque[Search | Click] = deque()
        self._lock = threading.Lock()
        self._problem: str | None = None
        self._dropped = self._written = 0
        self._notice = Notice(self._database.folder)
        self._helper = ThreadPoolExecutor(1, "goalsuggest-log")
        self._retrier: threading.Thread | None = None

    def _write_in_time(self, event: Search | Click) -> int:
        if not self._embedded:
            # Only another thread can be walked away from, should the server hang.
            return self._in_time(self._helper.submit(self._writer.write, event))
        self._written += 1
        if self._written % EVENTS_PER_CHECKPOINT == 0:
            self._helper.submit(checkpoint, self._database)
        return self._writer.write(event)

    def _in_time(self, write: Future[int]) -> int:
        with suppress(TimeoutError):
            return write.result(PATIENCE_SECONDS)
        write.cancel()
        raise StorageError(f"{self._database} does not answer.")

    def _hold(self, event: Search | Click, problem: str | None) -> None:
        with self._lock:
            self._problem = problem or self._problem
            if len(self._waiting) >= self._max_waiting:
                self._dropped += 1
                return
            self._waiting.append(event)
            if self._retrier is None:
                logger.warning("Events are waiting to be logged. %s", self._problem)
                self._notice.post(self._own_health())
                self._retrier = threading.Thread(target=self._retry, daemon=True)
                self._retrier.start()
                atexit.register(self.close)

    def _retry(self) -> None:
        while True:
            failed = not self._write_waiting()
            with self._lock:
                self._notice.post(self._own_health())
                if not self._waiting:
                    self._retrier = None
                    atexit.unregister(self.close)
                    return
            if failed:
                time.sleep(RETRY_SECONDS)

    def _write_waiting(self) -> bool:
        """Write for a second at most, and say whether the log took it all."""
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            try:
                event = self._waiting[0]
            except IndexError:
                break
            try:
                self._write_in_time(event)
            except StorageError as error:
                self._problem = str(error)
                return False
            except Exception:
                logger.exception("An event could not be logged.")
                self._dropped += 1
            with suppress(IndexError):  # closed meanwhile
                self._waiting.popleft()
        return True

    def _own_health(self) -> LogHealth:
        waiting = len(self._waiting)
        return LogHealth(self._problem if waiting else None, waiting, self._dropped)
