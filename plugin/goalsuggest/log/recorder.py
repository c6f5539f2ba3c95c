"""Getting events into the log without ever failing or stalling the request that brings them."""

import logging
import math
import threading
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial

from goalstore.database import Database
from goalstore.threads import BackgroundThread, after_forks, at_exit
from goalsuggest.log.connection import TIMEOUT_SECONDS, checkpoint
from goalsuggest.log.events import Click, Search
from goalsuggest.log.spool import Spool
from goalsuggest.log.writer import LiveWriter
from goaltext import StorageError

RETRY_SECONDS = 0.5
# A click's search may still be waiting on another node. It gets five minutes to arrive.
TRIES_WITHOUT_SEARCH = 600
EVENTS_PER_CHECKPOINT = 1000

logger = logging.getLogger("goalsuggest")


@dataclass(frozen=True, slots=True)
class LogHealth:
    problem: str | None = None
    """Why events cannot be written now."""
    waiting: int = 0
    """Events that wait on this machine until the log is back."""
    dropped: int = 0
    """Events that this machine has lost in the last week."""


class Recorder:
    """Commits an event at once. After a failure events wait in the spool, until the log is back."""

    def __init__(self, database: Database, max_waiting: int) -> None:
        self._database = database
        self._writer = LiveWriter(database)
        self._is_sqlite = database.file is not None
        self._max_waiting = max_waiting
        self._reset()
        after_forks(self, Recorder._reset)

    def _reset(self) -> None:
        self._spool = Spool(self._database.folder / "waiting", self._max_waiting)
        self._tries: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._problem: str | None = None
        self._written = 0
        self._resumed = False
        self._background = BackgroundThread()
        self._retrier: threading.Thread | None = None

    def record(self, event: Search | Click) -> int | None:
        """The id of the event's search as stored, or None if the event has to wait."""
        if not self._resumed:
            self.resume()
        if not self._problem:
            try:
                if (search := self._write(event)) is not None:
                    return search
            except StorageError as error:
                self._problem = str(error)
                logger.warning("Events are waiting to be logged. %s", error)
            except Exception:
                pass  # a bad event: the retry from the spool logs it and counts it as dropped
        try:
            self._spool.add(event)
        except Exception:
            logger.exception("An event could not be logged.")
            self._spool.count_drop()
        self._start_retrying()
        return None

    def resume(self) -> None:
        """Take up the events that any worker has left waiting."""
        self._resumed = True
        if not self._retrier and self._spool.names():
            self._start_retrying()

    def health(self) -> LogHealth:
        """Covers every worker on this machine. It retries waiting events to learn the cause."""
        if not self._problem:
            self.write_waiting(TIMEOUT_SECONDS)
        self.resume()
        problem, names = self._problem, self._spool.names()
        if not problem and names and self._spool.is_in_memory(names[-1]):
            problem = "The disk is full."
        return LogHealth(problem, len(names), self._spool.dropped())

    def write_waiting(self, seconds: float = math.inf) -> None:
        """Write the events that wait, oldest first, until one fails or the time is up."""
        deadline = time.monotonic() + seconds
        for name in self._spool.names():
            if time.monotonic() > deadline:
                return
            try:
                if event := self._spool.read(name):
                    self._write_spooled(name, event)
            except (StorageError, OSError) as error:
                self._problem = str(error)
                return
            except Exception:
                logger.exception("An event could not be logged.")
                self._spool.drop(name)
        self._problem = None

    def close(self) -> None:
        """Give waiting events a last moment to be written, and leave the rest on disk."""
        with self._lock:
            retrier, self._retrier = self._retrier, None
        if retrier:
            self.write_waiting(2 * TIMEOUT_SECONDS)
            retrier.join(2 * TIMEOUT_SECONDS)
        self._spool.close()
        self._writer.close()
        self._problem = None

    def _write(self, event: Search | Click) -> int | None:
        if self._is_sqlite:
            self._written += 1
            if self._written % EVENTS_PER_CHECKPOINT == 0:
                self._background.submit(partial(checkpoint, self._database))
            return self._writer.write(event)
        # A server may hang, so write from a thread that the request need not wait for.
        write = self._background.submit(partial(self._writer.write, event))
        try:
            return write.result(TIMEOUT_SECONDS)
        except TimeoutError:
            write.cancel()
            raise StorageError(f"{self._database} does not answer.") from None

    def _write_spooled(self, name: str, event: Search | Click) -> None:
        # The file goes only after the commit. A kill between the two repeats a harmless write.
        if self._write(event) is not None:
            self._problem = None
            self._spool.remove(name)
        else:
            self._tries[name] += 1
            if self._tries[name] >= TRIES_WITHOUT_SEARCH:
                self._spool.remove(name)

    def _start_retrying(self) -> None:
        with self._lock:
            if self._retrier is None:
                self._retrier = threading.Thread(target=self._retry, daemon=True)
                self._retrier.start()

    def _retry(self) -> None:
        closing = at_exit(self.close)
        while self._retrier is threading.current_thread():
            self.write_waiting()
            self._spool.save_unsaved()
            if not self._stop_if_done():
                time.sleep(RETRY_SECONDS)
        closing.cancel()

    def _stop_if_done(self) -> bool:
        if self._spool.names():
            return False
        with self._lock:
            if self._spool.names():  # an event arrived since the check above
                return False
            self._problem = self._retrier = None
            self._tries.clear()
        return True
