"""A thread for work that a request must be able to walk away from."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

Orders = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]


class BackgroundThread:
    """Unlike a ThreadPoolExecutor, it works on while the process exits, and never delays that."""

    def __init__(self) -> None:
        self._orders: Orders = SimpleQueue()
        self._started = threading.Lock()
        weakref.finalize(self, self._orders.put, None).atexit = False

    def submit(self, work: Callable[[], T]) -> Future[T]:
        if self._started.acquire(blocking=False):
            threading.Thread(target=_serve, args=(self._orders,), daemon=True).start()
        future: Future[T] = Future()
        self._orders.put((future, work))
        return future


def _serve(orders: Orders) -> None:
    for future, work in iter(orders.get, None):
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
