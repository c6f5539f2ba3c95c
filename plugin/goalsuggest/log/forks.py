"""Servers fork their workers, and neither a connection nor a thread survives that."""

import os
from typing import Protocol
from weakref import WeakSet


class ForkAware(Protocol):
    def before_fork(self) -> None: ...

    def after_fork(self, in_child: bool) -> None: ...


def watch_forks(watcher: ForkAware) -> None:
    """Tell `watcher` of each fork for as long as it lives."""
    living = WeakSet([watcher])

    def before() -> None:
        for each in living:
            each.before_fork()

    def after(in_child: bool) -> None:
        for each in living:
            each.after_fork(in_child)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=before, after_in_parent=lambda: after(False), after_in_child=lambda: after(True)
        )
