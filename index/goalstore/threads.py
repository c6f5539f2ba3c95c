"""Threads, forks and child processes. Servers fork, and no connection or thread survives that."""

import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.util import Finalize
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

no_forks = threading.RLock()
"""Held during a fork. Take it to keep one from happening, or to wait for one to end."""

_before: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()
_in_child: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()


def before_forks(owner: T, method: Callable[[T], None]) -> None:
    """Call `method` before each fork, for as long as `owner` lives."""
    with no_forks:
        _before[owner] = method


def after_forks(owner: T, method: Callable[[T], None]) -> None:
    """Call `method` in each forked child, for as long as `owner` lives."""
    with no_forks:
        _in_child[owner] = method


def at_exit(function: Callable[[], None]) -> "Finalize[Any]":
    """Like `atexit`, but also in the workers that multiprocessing starts, and not after a fork."""
    return Finalize(None, function, exitpriority=0)


def _call(methods: WeakKeyDictionary[Any, Callable[[Any], None]]) -> None:
    for owner, method in list(methods.items()):
        method(owner)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lambda: _call(_before), after_in_child=lambda: _call(_in_child))
    # Registered last, so taken first and released last.
    os.register_at_fork(
        before=no_forks.acquire, after_in_parent=no_forks.release, after_in_child=no_forks.release
    )


def start_python(*arguments: str) -> subprocess.Popen[bytes]:
    """A Python process that imports what this one does, with pipes to its input and output."""
    # Servers that embed Python, such as uWSGI, give their own name as `sys.executable`.
    is_python = Path(sys.executable).name.lower().startswith("py")
    with no_forks:  # a fork would inherit the pipes, and keep them open
        return subprocess.Popen(
            [sys.executable if is_python else Path(sys.prefix, "bin", "python3"), "-P", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            process_group=0,  # Ctrl-C is for the parent, which then stops the child
        )


_Tasks = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]


class BackgroundThread:
    """Unlike a ThreadPoolExecutor, it works on while the process exits, and never delays that."""

    def __init__(self) -> None:
        self._tasks: _Tasks = SimpleQueue()
        self._started = threading.Lock()
        weakref.finalize(self, self._tasks.put, None).atexit = False

    def submit(self, work: Callable[[], T]) -> Future[T]:
        if self._started.acquire(blocking=False):  # never released, so true only once
            threading.Thread(target=_serve, args=(self._tasks,), daemon=True).start()
        future: Future[T] = Future()
        self._tasks.put((future, work))
        return future


def _serve(tasks: _Tasks) -> None:
    for future, work in iter(tasks.get, None):
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
