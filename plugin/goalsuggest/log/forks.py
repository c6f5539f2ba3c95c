"""Servers fork their workers, and neither a connection nor a thread survives that."""

import os
import threading
from collections.abc import Callable
from multiprocessing.util import Finalize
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
