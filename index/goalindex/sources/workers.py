"""Reading documents in worker processes, with limits on processor time and memory.

A parser that runs away inside C code cannot be stopped in any other way.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import LifoQueue

from goalindex.sources.document import Document
from goalindex.sources.formats import read_document
from goalstore.threads import start_python
from goaltext import GoalsearchError, InputError

MAX_SECONDS = 30
MAX_MEGABYTES = 800
WORKERS = 2

_MAX_REPLY_BYTES = 100 * 2**20
_RESTART_AFTER_SECONDS = 2
_WATCH_MILLISECONDS = 20


def extract(
    content: bytes, type: str, encoding: str | None = None, seconds: float | None = None
) -> Document:
    """As `read_document`, with an InputError for a document that is past a limit."""
    idle = _workers(os.getpid())
    worker = idle.get()
    try:
        return worker.read(content, type, encoding, seconds or MAX_SECONDS)
    finally:
        idle.put(worker)


@cache
def _workers(process_id: int) -> "LifoQueue[_Worker]":
    """By process, so that a fork does not share its parent's pipes."""
    idle = LifoQueue[_Worker]()
    for _ in range(WORKERS):
        idle.put(_Worker())
    return idle


class _Worker:
    """A process that starts when it is first needed, and ends with its parent."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, content: bytes, type: str, encoding: str | None, seconds: float) -> Document:
        if not self._process or self._process.poll() is not None:
            self._process = _start()
        process, started, keep = self._process, time.monotonic(), False
        assert process.stdin and process.stdout
        try:
            pickle.dump((content, type, encoding, seconds), process.stdin)
            process.stdin.flush()
            _await_reply(process)
            reply: Document | InputError = pickle.load(process.stdout)
            # Only a restart gives back the memory that a large document took.
            keep = time.monotonic() - started < _RESTART_AFTER_SECONDS
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise InputError(_cause_of_exit(process.wait(), seconds)) from None
        finally:
            if not keep:
                with suppress(BrokenPipeError), process:
                    process.kill()
        if isinstance(reply, InputError):
            raise reply
        return reply


def _start() -> subprocess.Popen[bytes]:
    process = start_python("-c", f"from {__name__} import serve; serve()")
    assert process.stdout
    # Wait for its first byte, so that a failure to start is not blamed on a document.
    if not process.stdout.read(1):
        raise GoalsearchError(f"The process that reads documents exited with {process.wait()}.")
    return process


def _await_reply(process: subprocess.Popen[bytes]) -> None:
    """Polls the worker's memory. An rlimit would not do: parsers ignore failed allocations."""
    if sys.platform == "linux" and process.stdout:
        replies = select.poll()
        replies.register(process.stdout, select.POLLIN)
        while not replies.poll(_WATCH_MILLISECONDS):
            resident = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            if resident * os.sysconf("SC_PAGE_SIZE") > MAX_MEGABYTES * 2**20:
                raise InputError(
                    f"reading it takes more memory than the limit of {MAX_MEGABYTES} MB"
                )


def _cause_of_exit(status: int, seconds: float) -> str:
    if status < 0 and -status == signal.SIGPROF:
        return f"reading it takes longer than the limit of {seconds:g} seconds"
    return f"the process that read it crashed (status {status})"


def serve() -> None:
    """The worker's side: answer each request with a document or an InputError."""
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), open(1, "wb") as replies:
        replies.write(b"\n")
        while True:
            replies.flush()
            replies.write(_reply(*pickle.load(sys.stdin.buffer)))


def _reply(content: bytes, type: str, encoding: str | None, seconds: float) -> bytes:
    if sys.platform != "win32":
        # SIGPROF has no handler, so it ends the process. It counts processor time, not real time.
        signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        reply = pickle.dumps(read_document(content, type, encoding))
    except InputError as error:
        return pickle.dumps(error)
    if len(reply) > _MAX_REPLY_BYTES:
        return pickle.dumps(InputError("it yields too much text"))
    return reply
