"""Getting events into the log without ever failing or stalling the request that brings them."""

import logging
import threading
import time
from dataclasses import dataclass
from functools import partial

from goalsuggest.log.background import BackgroundThread
from goalsuggest.log.database import Database
from goalsuggest.log.events import Click, Search
from goalsuggest.log.forks import after_forks, at_exit
from goalsuggest.log.health import LogHealth, Notice
from goalsuggest.log.hotline import PATIENCE_SECONDS
from goalsuggest.log.live import LiveWriter
from goalsuggest.log.wal import checkpoint
from goaltext import StorageError

MAX_WAITING = 50_000
RETRY_SECONDS = 0.25
# A click's search may still be waiting in another worker. It gets half a minute to arrive.
TRIES_WITHOUT_SEARCH = 120
EVENTS_PER_CHECKPOINT = 1000

logger = logging.getLogger("goalsuggest")


@dataclass(slots=True)
class _Waiting:
    event: Search | Click
    tries: int = TRIES_WITHOUT_SEARCH


class Recorder:
    """Commits an event at once. After a failure events wait in memory, until the log is back."""

    def __init__(self, database: Database, max_waiting: int = MAX_WAITING) -> None:
        self._database = database
        self._writer = LiveWriter(database)
        self._embedded = database.file is not None
        self._max_waiting = max_waiting
        self._start_afresh()
        after_forks(self, Recorder._start_afresh)

    def _start_afresh(self) -> None:
        self._waiting: dict[object, _Waiting] = {}
        self._lock = threading.Lock()
        self._problem: str | None = None
        self._dropped = self._written = 0
        self._notice = Notice(self._database.folder)
        self._background = BackgroundThread()
        self._retrier: threading.Thread | None = None

    def record(self, event: Search | Click) -> int | None:
        """The id of the event's search as stored, or None if the event has to wait."""
        problem = None
        if not self._problem:
            try:
                if (search := self._write(event)) is not None:
                    return search
            except StorageError as error:
                problem = str(error)
            except Exception:
                pass  # the next try reports it
        self._hold(event, problem)
        return None

    def health(self) -> LogHealth:
        """The sum over this machine's workers."""
        if self._notice.is_old():
            self._dropped = 0
        workers = [self._own_health(), *self._notice.others()]
        return LogHealth(
            problem=next((worker.problem for worker in workers if worker.problem), None),
            waiting=sum(worker.waiting for worker in workers),
            dropped=sum(worker.dropped for worker in workers),
        )

    def close(self) -> None:
        """Give waiting events a last moment to be written, and count the rest as dropped."""
        if retrier := self._retrier:
            retrier.join(2 * PATIENCE_SECONDS)
        with self._lock:
            if self._waiting:
                self._dropped += len(self._waiting)
                self._waiting, self._problem = {}, None
                self._notice.post(self._own_health())
        self._writer.close()

    def _write(self, event: Search | Click) -> int | None:
        if self._embedded:
            self._written += 1
            if self._written % EVENTS_PER_CHECKPOINT == 0:
                self._background.submit(partial(checkpoint, self._database))
            return self._writer.write(event)
        write = self._background.submit(partial(self._writer.write, event))
        try:
            return write.result(PATIENCE_SECONDS)
        except TimeoutError:
            write.cancel()
            raise StorageError(f"{self._database} does not answer.") from None

    def _hold(self, event: Search | Click, problem: str | None) -> None:
        key = event.id if isinstance(event, Search) else (event.search, event.url)
        with self._lock:
            if problem and not self._problem:
                self._problem = problem
                logger.warning("Events are waiting to be logged. %s", problem)
            if len(self._waiting) < self._max_waiting:
                self._waiting.setdefault(key, _Waiting(event))
            elif key not in self._waiting:
                self._dropped += 1
            if self._retrier is None:
                self._notice.post(self._own_health())
                self._retrier = threading.Thread(target=self._retry, daemon=True)
                self._retrier.start()

    def _retry(self) -> None:
        closing = at_exit(self.close)
        while True:
            self._write_waiting()
            with self._lock:
                if not self._waiting:
                    self._problem = self._retrier = None
                self._notice.post(self._own_health())
                if not self._waiting:
                    closing.cancel()
                    return
            time.sleep(RETRY_SECONDS)

    def _write_waiting(self) -> None:
        for key, waiting in self._waiting.copy().items():
            try:
                settled = self._write(waiting.event) is not None
            except StorageError as error:
                self._problem = str(error)
                return
            except Exception:
                logger.exception("An event could not be logged.")
                self._dropped += 1
                settled = True
            waiting.tries -= 1
            if settled:
                self._problem = None
            if settled or not waiting.tries:
                self._waiting.pop(key, None)

    def _own_health(self) -> LogHealth:
        return LogHealth(self._problem, len(self._waiting), self._dropped)
